"""Writing and reading result tables as TSV, safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from treekernels.utils.files import StrPath, write_text

if TYPE_CHECKING:  # importing pandas takes half a second
    import pandas as pd

_FORMULA = re.compile(r"^(?=\s*[=+@-])(?![+-][\d.,]+([eE][+-]?\d+)?$)")


def as_tsv(table: pd.DataFrame, *, header: bool = True) -> str:
    """Format a table. Text that a spreadsheet would run as a formula gets an apostrophe."""
    safe = table.map(_as_text).rename(columns=_as_text)
    return safe.to_csv(
        sep="\t", index=False, header=header, float_format="%.8g", lineterminator="\n"
    )


def rows_as_tsv(rows: Iterable[Iterable[object]], delimiter: str = "\t") -> str:
    """Format rows as `as_tsv` formats a table, without importing pandas."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{float(value):.8g}"
    return _as_text(value)


def is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text))


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and is_formula(cell) else cell


def write_tsv(path: StrPath, table: pd.DataFrame) -> None:
    write_text(path, as_tsv(table))


def read_tsv(path: StrPath, *, as_text: bool = False) -> pd.DataFrame:
    """Read a table in which only an empty cell is missing: `NA` and `null` are words."""
    import pandas as pd

    dtype = str if as_text else None
    return pd.read_csv(path, sep="\t", dtype=dtype, keep_default_na=False, na_values=[""])
