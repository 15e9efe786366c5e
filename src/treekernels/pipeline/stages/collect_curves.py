from collections.abc import Mapping

import pandas as pd

from treekernels.utils.tsv import read_tsv, write_tsv


def run(output: str, *, curves: Mapping[str, str]) -> None:
    table = pd.concat(read_tsv(path).assign(model=model) for model, path in curves.items())
    write_tsv(output, table[["model", "size", "seed", "value"]])
