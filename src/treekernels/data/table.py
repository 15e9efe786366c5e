"""The table that every data file is read into, its lines, and the options and limits for that."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from treekernels.trees.sentence import Sentence
from treekernels.utils.environment import temporary_fault
from treekernels.utils.errors import InputError
from treekernels.utils.streams import MAX_LINE, lines_in, streams_in, text_blocks

log = logging.getLogger(__name__)

SEARCHED = 30  # filled lines or rows, in which the format and the header are sought

# How large a data file may be. A small compressed file can hold gigabytes of nothing.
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

# What a file may supply in place of a parser's output: a parse, or bracketed trees by name.
Given = Sentence | dict[str, str]
Names = str | tuple[str, ...]  # a column's name or path, or those of several that are one


def names_in(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


class Shown(str):
    """A cell as its file shows it, which is not as it is stored: 007, or a class's name."""

    stored: str


def shown_for(stored: str, shown: str) -> str:
    """Make a cell of the `shown` text, which remembers the `stored` one."""
    cell = shown if isinstance(shown, Shown) else Shown(shown)
    cell.stored = stored
    return cell


def stored_value(cell: str) -> str:
    return getattr(cell, "stored", cell)


class Typed(str):
    """A cell that its file holds as a number or another `value`, which is kept to be written."""

    __slots__ = ("value",)
    value: Any


class NotText(Typed):
    """A cell that can be shown but is no text or label: a spreadsheet's #N/A, a JSON object."""


class Listed(NotText, Shown):
    """A cell that holds a list of labels, written as JSON."""


class Marks(Listed):
    """A list of the labels that a row marks. It is a set of labels even if no row has two."""


class Several(NotText):
    """A cell that stands for the cells of several columns of labels."""

    parts: dict[str, str]

    @classmethod
    def of(cls, parts: dict[str, str]) -> "Several":
        cell = cls(" ".join(parts.values()))
        cell.parts = parts
        return cell


class Faulty(NotText):
    """A cell that could not be made. Its text says why."""


class Record(NamedTuple):
    """A row as its file has it, before any check."""

    line: int
    cells: list[str]
    given: list[Given] | None = None
    fault: str = ""  # why it is a bad row, whose cells may be missing or in the wrong columns

    @property
    def is_empty(self) -> bool:
        return not self.fault and not "".join(self.cells).strip()


@dataclass(frozen=True)
class Streamed(Iterable[Record]):
    """Records that are read anew for each pass over them."""

    read: Callable[[], Iterator[Record]]

    def __iter__(self) -> Iterator[Record]:
        return self.read()


class Table(NamedTuple):
    """Named columns, and the records under them."""

    source: str  # the file, and the sheet
    columns: list[str]
    records: Iterable[Record]  # each with a cell for every column; a list, or `Streamed`
    unit: str = "line"  # what a record's number counts
    presumed: bool = False  # whether the columns' names might be a first row instead
    escaped: bool = False  # whether a cell like a formula may have an apostrophe in front
    added: tuple[Names, ...] = ()  # what the last columns were made of, which the file lacks

    @property
    def own_columns(self) -> list[str]:
        """The columns that the file itself has."""
        return self.columns[: len(self.columns) - len(self.added)]

    def name_of(self, at: int) -> Names:
        """Name a column as a user would, to find it in another file."""
        return [*self.own_columns, *self.added][at]

    def place(self, line: int) -> str:
        return f"{self.source}, {self.unit} {line}"

    def held(self) -> "Table":
        """Read all records into memory."""
        most = min(MAX_HELD_ROWS, MAX_HELD_CELLS // max(len(self.columns), 1))
        what, records = f"rows of {len(self.columns):,} column(s)", []
        for record in self.records:
            records.append(record)
            check_limit(self.source, len(records), most, what, "take a part of it")
        return self._replace(records=records)


@dataclass(frozen=True)
class Layout:
    """The user's options for reading a file. What is left out is detected."""

    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    tree: str | None = None  # the tree to take from a .klp file
    columns: dict[str, Names] = field(default_factory=dict)  # a role, and the column that has it
    labels: str | None = None  # a file with a label for each line of texts
    skip_incomplete: bool = False  # skip the bad rows, whatever is wrong with them
    label_separator: str | None = None  # between the labels in one cell
    rank: bool = False  # whether a pair is a query and a candidate
    header: bool | None = None  # whether the first row is the header
    pad_short_rows: bool = False  # fill them up with empty cells
    skip_label: str | float | Sequence[str | float] = ()  # labels that mean "unlabelled"
    # A stored index knows its layout by the repr, and these change none of its texts.
    offsets: str | None = field(default=None, repr=False)  # what they count
    exact_labels: bool = field(default=False, repr=False)  # keep `us` and `US` apart
    raw_labels: bool = field(default=False, repr=False)  # as stored, and not as shown
    empty_rows: bool = field(default=False, repr=False)  # keep those between others, as bad rows
    beside: tuple[str, ...] = field(default=(), repr=False)  # the formats of files read with it


class Notices:
    """Collects warnings about rows, to log each once with its first place and its count."""

    def __init__(self, source: str, unit: str = "line") -> None:
        self._source, self._unit = source, unit
        self._places: dict[str, str] = {}
        self._counts = Counter[str]()

    def add(self, line: int, notice: str, last: int = 0) -> None:
        self._places.setdefault(notice, f"s {line} to {last}" if last else f" {line}")
        self._counts[notice] += 1

    def give(self) -> None:
        for notice, place in self._places.items():
            more = f" (the first of {count:,})" if (count := self._counts[notice]) > 1 else ""
            log.warning("%s, %s%s: %s%s", self._source, self._unit, place, notice, more)


def check_limit(source: str, count: int, most: int, what: str, advice: str = "split it") -> None:
    """Refuse a file that has more than `most` of something."""
    if count > most:
        raise InputError(f"{source}: more than {most:,} {what}; {advice}")


def _within_limits(name: str, blocks: Iterable[str]) -> Iterator[str]:
    """Pass a file's text on, and refuse it as soon as it is too large or too empty."""
    size = lines = empty_size = empty_lines = 0
    for block in blocks:
        filled, empty = _EMPTY_LINE.subn("", "\n" + block)
        size, lines = size + len(block), lines + block.count("\n")
        empty_size, empty_lines = empty_size + len(block) + 1 - len(filled), empty_lines + empty
        check_limit(name, size, MAX_SIZE, "characters when unpacked")
        check_limit(name, lines, MAX_LINES, "lines")
        surplus = 2 * empty_lines - lines, 2 * empty_size - size
        check_limit(name, surplus[0], MAX_EMPTY_LINES, "empty lines", "remove them")
        check_limit(name, surplus[1], MAX_EMPTY_SIZE, "characters in empty lines", "remove them")
        yield block


class _Scratch(SpooledTemporaryFile):
    def write(self, data: Any) -> int:
        try:
            super().write(data)
            self.flush()
        except OSError as error:
            with suppress(OSError):  # closing tries to write again
                self.close()
            raise temporary_fault(error.strerror) from None
        return len(data)


def _line_ends(text: str) -> dict[str, int]:
    """Count the lone CRs, which `Lines` has as CR LF, and the LFs."""
    lone = text.count("\r\n")
    return {"CR": lone - text.count("\r\n\n"), "LF": text.count("\n") - lone}


def scratch_file() -> IO[bytes]:
    """Open a temporary file without a name, so that nothing is left however the process ends."""
    return _Scratch(1 << 20)


class Lines(Iterable[str]):
    """A file's unpacked and decoded lines, kept in `scratch` so that they can be read again.

    A CR alone ends a line only in a file where most lines end so. Until that is known, it is kept
    as CR LF.
    """

    def __init__(
        self, name: str, file: IO[bytes], encoding: str | None, scratch: IO[bytes]
    ) -> None:
        self._name, self._scratch, quotes = name, scratch, 0
        unquoted, everywhere = Counter[str](), Counter[str]()
        for index, (_, stream) in enumerate(streams_in(name, file)):
            if index:
                raise InputError(f"{name}: it holds several files; give one table, as CSV or .xlsx")
            for block in _within_limits(name, text_blocks(name, stream, encoding, lone_cr="\r\n")):
                scratch.write(block.encode(errors="replace"))
                pieces = block.split('"')
                unquoted.update(_line_ends('"'.join(pieces[quotes % 2 :: 2])))
                everywhere.update(_line_ends(block))
                quotes += len(pieces) - 1
        self.size = scratch.tell()  # in bytes
        self._ends_at_cr = (unquoted["CR"], everywhere["CR"]) >= (unquoted["LF"], everywhere["LF"])
        if self._ends_at_cr and unquoted["LF"] > 1:
            log.warning("%s has both CR and LF, and each is taken to end a line", name)
        elif not self._ends_at_cr and unquoted["CR"]:
            line = next((n for n, text in enumerate(self, 1) if "\r" in text), 1)
            log.warning("%s, line %d: a CR ends no line here, since LF does", name, line)

    def blocks(self) -> Iterator[str]:
        """Yield the text in pieces of many whole lines."""
        position = 0
        while True:
            self._scratch.seek(position)  # another pass may be under way
            if not (block := bytearray(self._scratch.read(1 << 16) + self._scratch.readline())):
                return
            while not self._ends_at_cr and block.endswith(b"\r\n"):
                block += self._scratch.readline() or b"\n"
                check_limit(self._name, len(block), 4 * MAX_LINE, "bytes in a line")
            position += len(block)
            if self._ends_at_cr:
                yield block.decode().replace("\r\n", "\n")
            else:  # CR CR LF is what Python's csv module writes on Windows, by a common mistake
                yield block.decode().replace("\r\n", "\r").replace("\r\n", "\n")

    def __iter__(self) -> Iterator[str]:
        return lines_in(self.blocks())

    @cached_property
    def head(self) -> dict[int, str]:
        """The starts of the first lines that hold more than delimiters, by their numbers."""
        lines = enumerate(self, 1)
        filled = ((n, line) for n, line in lines if line.strip(" \t,;|").strip())
        sizes = [2_000_000, *[100_000] * (SEARCHED - 1)]  # a header may name many columns
        each = zip(sizes, filled, strict=False)
        return {n: line[:size].replace("\r", " ") for size, (n, line) in each}
