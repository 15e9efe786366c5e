"""What every data file is read into: a header of named columns, and rows of text under it."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from treekernels.data import limits
from treekernels.trees.sentence import Sentence
from treekernels.utils.errors import InputError
from treekernels.utils.streams import MAX_LINE, lines_in, streams_in, text_blocks

log = logging.getLogger(__name__)

# What a file may supply in place of a parser's output: a parse, or bracketed trees by name.
Given = Sentence | dict[str, str]


class NotText(str):
    """A cell that can be shown but is no text or label: a spreadsheet's #N/A, a JSON object."""


class Listed(NotText):
    """A list of labels, as JSON."""


class Lost(NotText):
    """A cell of a row that is too short to tell which cell is which."""


class Record(NamedTuple):
    line: int
    cells: list[str]
    given: list[Given] | None = None

    @property
    def is_empty(self) -> bool:
        return not "".join(self.cells).strip()


@dataclass(frozen=True)
class Streamed(Iterable[Record]):
    """Records that are read anew for each pass over them."""

    read: Callable[[], Iterator[Record]]

    def __iter__(self) -> Iterator[Record]:
        return self.read()


class Table(NamedTuple):
    source: str  # the file, and the sheet
    columns: list[str]
    records: Iterable[Record]  # each with a cell for every column; a list, or `Streamed`
    unit: str = "line"
    presumed: bool = False  # whether the columns' names might be a first row instead

    def place(self, line: int) -> str:
        return f"{self.source}, {self.unit} {line}"

    def held(self) -> "Table":
        """With its records in memory."""
        most = min(limits.MAX_HELD_ROWS, limits.MAX_HELD_CELLS // max(len(self.columns), 1))
        what, records = f"rows of {len(self.columns):,} column(s)", []
        for record in self.records:
            records.append(record)
            limits.check(self.source, len(records), most, what, "take a part of it")
        return self._replace(records=records)


@dataclass(frozen=True)
class Layout:
    """The user's options for reading a file. What is left out is detected."""

    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    tree: str | None = None  # the one to take from a .klp file
    columns: dict[str, str] = field(default_factory=dict)  # a role, and the column that has it
    labels: str | None = None  # a file with a label for each line of texts
    skip_incomplete: bool = False  # rows without a text, a label or a score
    label_separator: str | None = None  # between the labels in one cell
    rank: bool = False  # whether a pair is a query and a candidate
    header: bool | None = None  # whether the first row is one
    pad_short_rows: bool = False  # with empty cells at their end
    skip_label: str | float | Sequence[str | float] = ()  # one or more that stand for none


class Notices:
    """Each is given once, with its first place and its number of rows."""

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


# A data file's lines, which can be read many times without being held in memory.


SEARCHED = 30  # lines that are not empty, in which the format and the header are sought

_EMPTY_LINE = re.compile(r'\n[^\S\n]*+(?:[,;|"]++[^\S\n]*+)*+(?=\n)')


def scratch_file() -> IO[bytes]:
    """It has no name, so that nothing is left however the process ends."""
    return SpooledTemporaryFile(1 << 20)


class Lines(Iterable[str]):
    """The unpacked and decoded text, checked against the limits and kept in `scratch`."""

    def __init__(
        self, name: str, file: IO[bytes], encoding: str | None, scratch: IO[bytes]
    ) -> None:
        self._scratch = scratch
        for index, (_, stream) in enumerate(streams_in(name, file)):
            if index:
                raise InputError(f"{name}: it holds several files; give one table, as CSV or .xlsx")
            for block in _within_limits(name, text_blocks(name, stream, encoding)):
                scratch.write(block.encode(errors="replace"))

    def blocks(self) -> Iterator[str]:
        """Whole lines, many at a time."""
        position = 0
        while True:
            self._scratch.seek(position)  # another pass may be under way
            if not (block := self._scratch.read(1 << 16) + self._scratch.readline()):
                return
            position += len(block)
            yield block.decode()

    def __iter__(self) -> Iterator[str]:
        return lines_in(self.blocks())

    @cached_property
    def head(self) -> dict[int, str]:
        """The starts of the first lines that hold more than delimiters, by their numbers."""
        lines = enumerate(self, 1)
        filled = ((n, line) for n, line in lines if line.strip(" \t,;|").strip())
        sizes = [2_000_000, *[100_000] * (SEARCHED - 1)]  # a header may name many columns
        return {n: line[:size] for size, (n, line) in zip(sizes, filled, strict=False)}


class Cursor:
    """A place in the text, for formats whose rows may take any number of lines."""

    def __init__(self, lines: Lines) -> None:
        self._blocks = lines.blocks()
        self.text, self.at, self.line = "", 0, 1

    def move(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def skip(self, gap: re.Pattern[str]) -> str:
        """Pass over a gap, which may be empty. Return the next character, or none at the end."""
        while True:
            self.move(next(gap.finditer(self.text, self.at)).end())
            if self.at < len(self.text) or not self.read_on():
                return self.text[self.at : self.at + 1]

    def read_on(self) -> bool:
        """Drop what is behind, and double the rest. False at the end, or if a row is too long."""
        rest, more, size = self.text[self.at :], [], 0
        while size <= len(rest) <= MAX_LINE and (block := next(self._blocks, "")):
            more.append(block)
            size += len(block)
        self.text, self.at = "".join([rest, *more]), 0
        return bool(more)


def _within_limits(name: str, blocks: Iterable[str]) -> Iterator[str]:
    size = lines = empty_size = empty_lines = 0
    for block in blocks:
        filled, empty = _EMPTY_LINE.subn("", "\n" + block)
        size, lines = size + len(block), lines + block.count("\n")
        empty_size, empty_lines = empty_size + len(block) + 1 - len(filled), empty_lines + empty
        limits.check(name, size, limits.MAX_SIZE, "characters when unpacked")
        limits.check(name, lines, limits.MAX_LINES, "lines")
        surplus = 2 * empty_lines - lines, 2 * empty_size - size
        limits.check(name, surplus[0], limits.MAX_EMPTY_LINES, "empty lines", "remove them")
        limits.check(
            name, surplus[1], limits.MAX_EMPTY_SIZE, "characters in empty lines", "remove them"
        )
        yield block
