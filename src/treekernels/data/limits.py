"""How large a data file may be. A small compressed file can hold gigabytes of nothing."""

from treekernels.utils.errors import InputError

MAX_SIZE = 1_000_000_000  # unpacked
MAX_LINES = 20_000_000
MAX_COLUMNS = 16_384  # as in Excel; also of the labels in one cell
MAX_SHEET_ROWS, MAX_WORKBOOK = 1_048_576, 200_000_000
# Beyond what is filled. Excel may write every row of a sheet as delimiters alone.
MAX_EMPTY_LINES, MAX_EMPTY_SIZE, MAX_EMPTY_CELLS = 1_100_000, 30_000_000, 5_000_000
SPARSE = 20  # cells that each filled one makes up for
MAX_EMPTY_TEXTS = 10_000  # in a row
MAX_HELD_ROWS, MAX_HELD_CELLS = 1_000_000, 40_000_000


def check(source: str, count: int, most: int, what: str, advice: str = "split it") -> None:
    if count > most:
        raise InputError(f"{source}: more than {most:,} {what}; {advice}")
