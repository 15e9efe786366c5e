"""Numbers and tables as text, and making text safe for a terminal, a page or a spreadsheet."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath, write_text

if TYPE_CHECKING:  # importing pandas takes half a second
    import pandas as pd

_FORMULA = re.compile(r"^(?=\s*[=+@-])(?![+-][\d.,]+([eE][+-]?\d+)?$)")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Replace the characters that XML forbids, or that a terminal would obey."""
    return _UNPRINTABLE.sub("\ufffd", text)


def printable_lines(text: str) -> str:
    """Replace unprintable characters, but keep tabs and line breaks."""
    return re.sub(r"[^\t\n]+", lambda piece: printable(piece[0]), text)


def aligned(rows: list[list[str]]) -> str:
    """Lay out a text table, with the first column flush left and the others flush right."""
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "   ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows
    )


def some(names: Sequence[object], most: int = 5) -> str:
    """List the first few names for a message, and count the rest."""
    rest = len(names) - most
    return ", ".join(f"{name!r:.80}" for name in names[:most]) + f" and {rest:,} more" * (rest > 0)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip().replace("\N{MINUS SIGN}", "-")))


def parse_score(cell: str) -> float:
    """Read a finite number with a decimal point or a decimal comma."""
    text = cell.replace("\N{MINUS SIGN}", "-").replace(",", ".")
    if not is_number(cell) or not math.isfinite(score := float(text)):
        raise InputError(f"the score {cell[:60]!r} is not a number like 3.5")
    return score


def rows_as_tsv(rows: Iterable[Iterable[object]], delimiter: str = "\t") -> str:
    """Format rows. Text that a spreadsheet would run as a formula gets an apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{float(value):.8g}"
    return f"'{value}" if isinstance(value, str) and is_formula(value) else value


def is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text))


def write_tsv(path: StrPath, table: pd.DataFrame) -> None:
    write_text(path, rows_as_tsv([table.columns, *table.itertuples(index=False)]))


def read_tsv(path: StrPath, *, as_text: bool = False) -> pd.DataFrame:
    """Read a table in which only an empty cell is missing: `NA` and `null` are words."""
    import pandas as pd

    dtype = str if as_text else None
    return pd.read_csv(path, sep="\t", dtype=dtype, keep_default_na=False, na_values=[""])
