"""Reading a number from text, and making text safe to show."""

import math
import re

from treekernels.utils.errors import InputError

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Replace the characters that XML forbids, or that a terminal would obey."""
    return _UNPRINTABLE.sub("\ufffd", text)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip().replace("\N{MINUS SIGN}", "-")))


def parse_score(cell: str) -> float:
    """Read a finite number with a decimal point or a decimal comma."""
    text = cell.replace("\N{MINUS SIGN}", "-").replace(",", ".")
    if not is_number(cell) or not math.isfinite(score := float(text)):
        raise InputError(f"the score {cell[:60]!r} is not a number like 3.5")
    return score
