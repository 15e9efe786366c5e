"""Numbers and tables as text, and making text safe for a terminal, a page or a spreadsheet."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath, write_text

if TYPE_CHECKING:  # importing pandas takes half a second
    import pandas as pd

_SIGNED = re.compile(r"'*\s*[=+@-]")
_HARMLESS = re.compile(r"[=@]|[+-]+|[+-][\d.,]+([eE][+-]?\d+)?")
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


def escaped(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run, or `unescaped` would change.

    >>> [escaped(text) for text in ("=1+1", "'=1+1", "+", "-2.5", "'tis")]
    ["'=1+1", "''=1+1", '+', '-2.5', "'tis"]
    """
    return f"'{text}" if _SIGNED.match(text) and not _HARMLESS.fullmatch(text) else text


def unescaped(cell: str) -> str:
    """Remove the apostrophe that keeps a spreadsheet from running a cell of CSV or TSV."""
    return cell[1:] if cell.startswith("'") and _SIGNED.match(cell) else cell


def delimited(row: Iterable[object], delimiter: str = "\t", quote_first: bool = False) -> str:
    """Format a row of CSV or TSV, in which a spreadsheet finds no formula.

    Python's own writer leaves a carriage return or a leading space unquoted, and both get lost.
    """
    fields = []
    for at, cell in enumerate(map(_cell, row)):
        has_syntax = delimiter in cell or '"' in cell or "\n" in cell or "\r" in cell
        if has_syntax or cell.startswith((" ", "\ufeff")) or quote_first and not at:
            cell = '"' + cell.replace('"', '""') + '"'
        fields.append(cell)
    return (delimiter.join(fields) or '""') + "\n"


def _cell(value: object) -> str:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{float(value):.8g}"
    return "" if value is None else escaped(str(value)).replace("\0", "\ufffd")


def rows_as_tsv(rows: Iterable[Iterable[object]]) -> str:
    return "".join(map(delimited, rows))


def write_tsv(path: StrPath, table: pd.DataFrame) -> None:
    write_text(path, rows_as_tsv([table.columns, *table.itertuples(index=False)]))


def read_tsv(path: StrPath, *, as_text: bool = False) -> pd.DataFrame:
    """Read what `write_tsv` wrote. Only an empty cell is missing: `NA` and `null` are words."""
    import pandas as pd

    dtype = str if as_text else None
    table = pd.read_csv(path, sep="\t", dtype=dtype, keep_default_na=False, na_values=[""])
    for name in filter(lambda name: table[name].dtype.kind == "O", table):
        table[name] = table[name].map(lambda x: unescaped(x) if isinstance(x, str) else x)
    return table.rename(columns=unescaped)
