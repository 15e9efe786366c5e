import numpy as np
import pandas as pd

from treekernels.utils.text import write_tsv


def test_a_table_has_eight_digits_and_no_formulas(tmp_path):
    columns = {
        "=text": ['a "b"', "=1+1", "-2.5", None],
        "score": [1, 1 / 3, -1e-12, np.nan],
        "small": np.float32([1, 1 / 3, -2, 0]),
        "rank": np.arange(-2, 2),
    }
    write_tsv(tmp_path / "a.tsv", pd.DataFrame(columns))
    assert (tmp_path / "a.tsv").read_text().splitlines() == [
        "'=text\tscore\tsmall\trank",
        '"a ""b"""\t1\t1\t-2',
        "'=1+1\t0.33333333\t0.33333334\t-1",
        "-2.5\t-1e-12\t-2\t0",
        "\t\t0\t1",
    ]
