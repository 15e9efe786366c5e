"""How large a data file may be. A small compressed file can hold gigabytes of nothing."""

import re
from collections.abc import Iterable, Iterator

from treekernels.utils.errors import InputError

MAX_SIZE = 1_000_000_000  # unpacked
MAX_LINES = 20_000_000
MAX_COLUMNS = 16_384  # as in Excel; also of the labels in one cell
MAX_SHEET_ROWS = 1_048_576
MAX_WORKBOOK = MAX_JSON_ARRAY = 200_000_000  # bytes
# How far empty content may exceed the filled. Excel may write a million rows of delimiters alone.
MAX_EMPTY_LINES, MAX_EMPTY_SIZE, MAX_EMPTY_CELLS = 1_100_000, 30_000_000, 5_000_000
SPARSE = 20  # further empty cells that are allowed for each filled one
MAX_EMPTY_TEXTS = 10_000  # in a row
MAX_HELD_ROWS, MAX_HELD_CELLS = 1_000_000, 40_000_000  # in memory

_EMPTY_LINE = re.compile(r'\n[^\S\n]*+(?:[,;|"]++[^\S\n]*+)*+(?=\n)')


def check(source: str, count: int, most: int, what: str, advice: str = "split it") -> None:
    if count > most:
        raise InputError(f"{source}: more than {most:,} {what}; {advice}")


def checked_blocks(name: str, blocks: Iterable[str]) -> Iterator[str]:
    """Pass a file's text on, and refuse it as soon as it is too large or too empty."""
    size = lines = empty_size = empty_lines = 0
    for block in blocks:
        filled, empty = _EMPTY_LINE.subn("", "\n" + block)
        size, lines = size + len(block), lines + block.count("\n")
        empty_size, empty_lines = empty_size + len(block) + 1 - len(filled), empty_lines + empty
        check(name, size, MAX_SIZE, "characters when unpacked")
        check(name, lines, MAX_LINES, "lines")
        surplus = 2 * empty_lines - lines, 2 * empty_size - size
        check(name, surplus[0], MAX_EMPTY_LINES, "empty lines", "remove them")
        check(name, surplus[1], MAX_EMPTY_SIZE, "characters in empty lines", "remove them")
        yield block
