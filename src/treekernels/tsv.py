"""The result tables on disk."""

import re

import pandas as pd

from treekernels.files import StrPath, write_text

_FORMULA = re.compile(r"^(?=[=+@-])(?![+-][\d.]+$)")


def write_tsv(path: StrPath, table: pd.DataFrame) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = table.map(lambda cell: _FORMULA.sub("'", cell) if isinstance(cell, str) else cell)
    write_text(path, safe.to_csv(sep="\t", index=False, float_format="%.8g", lineterminator="\n"))


def read_tsv(path: StrPath, *, as_text: bool = False) -> pd.DataFrame:
    """Only an empty cell is missing: `NA` and `null` are words."""
    dtype = str if as_text else None
    return pd.read_csv(path, sep="\t", dtype=dtype, keep_default_na=False, na_values=[""])
