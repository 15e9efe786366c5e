"""The result tables on disk."""

import re

import pandas as pd

from treekernels.utils.files import StrPath, write_text

_FORMULA = re.compile(r"^(?=\s*[=+@-])(?![+-][\d.,]+([eE][+-]?\d+)?$)")


def as_tsv(table: pd.DataFrame, *, header: bool = True) -> str:
    """Format a table. Text that a spreadsheet would run as a formula gets an apostrophe."""
    safe = table.map(_as_text).rename(columns=_as_text)
    return safe.to_csv(
        sep="\t", index=False, header=header, float_format="%.8g", lineterminator="\n"
    )


def _as_text(cell: object) -> object:
    return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell


def write_tsv(path: StrPath, table: pd.DataFrame) -> None:
    write_text(path, as_tsv(table))


def read_tsv(path: StrPath, *, as_text: bool = False) -> pd.DataFrame:
    """Read a table in which only an empty cell is missing: `NA` and `null` are words."""
    dtype = str if as_text else None
    return pd.read_csv(path, sep="\t", dtype=dtype, keep_default_na=False, na_values=[""])
