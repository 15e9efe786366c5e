import numpy as np
import pandas as pd

from treekernels.utils.text import as_tsv, rows_as_tsv


def test_rows_are_written_as_pandas_writes_them():
    columns = {
        "=text": ['a "b"', "=1+1", "-2.5", "", "a\tb\nc"],
        "score": np.array([1, 1 / 3, -1e-12, np.nan, 1e20]),
        "small": np.float32([1, 1 / 3, -2, 0, 0.1]),
        "rank": np.arange(-2, 3),
        "label": [True, False, True, True, False],
    }
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    assert rows_as_tsv(rows) == as_tsv(pd.DataFrame(columns))
