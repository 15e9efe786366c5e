"""Reading a number from text, and making text safe to show."""

import math
import re
from collections.abc import Sequence

from treekernels.utils.errors import InputError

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
