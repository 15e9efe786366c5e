"""The table that every data file is read into, the options for reading it, and its lines."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from treekernels.data import limits
from treekernels.trees.sentence import Sentence
from treekernels.utils.errors import InputError
from treekernels.utils.streams import lines_in, streams_in, text_blocks

log = logging.getLogger(__name__)

SEARCHED = 30  # filled lines or rows, in which the format and the header are sought

# What a file may supply in place of a parser's output: a parse, or bracketed trees by name.
Given = Sentence | dict[str, str]


class NotText(str):
    """A cell that can be shown but is no text or label: a spreadsheet's #N/A, a JSON object."""


class Listed(NotText):
    """A cell that holds a list of labels, written as JSON."""


class Lost(NotText):
    """A cell of a row that is too short to tell which cell is which."""


class Record(NamedTuple):
    """A row as its file has it, before any check."""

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
    """Named columns, and the records under them."""

    source: str  # the file, and the sheet
    columns: list[str]
    records: Iterable[Record]  # each with a cell for every column; a list, or `Streamed`
    unit: str = "line"  # what a record's number counts
    presumed: bool = False  # whether the columns' names might be a first row instead

    def place(self, line: int) -> str:
        return f"{self.source}, {self.unit} {line}"

    def held(self) -> "Table":
        """Read all records into memory."""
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
    tree: str | None = None  # the tree to take from a .klp file
    columns: dict[str, str] = field(default_factory=dict)  # a role, and the column that has it
    labels: str | None = None  # a file with a label for each line of texts
    skip_incomplete: bool = False  # skip rows without a text, a label or a score
    label_separator: str | None = None  # between the labels in one cell
    rank: bool = False  # whether a pair is a query and a candidate
    header: bool | None = None  # whether the first row is the header
    pad_short_rows: bool = False  # fill them up with empty cells
    skip_label: str | float | Sequence[str | float] = ()  # labels that mean "unlabelled"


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


def scratch_file() -> IO[bytes]:
    """Open a temporary file without a name, so that nothing is left however the process ends."""
    return SpooledTemporaryFile(1 << 20)


class Lines(Iterable[str]):
    """A file's unpacked and decoded lines, kept in `scratch` so that they can be read again."""

    def __init__(
        self, name: str, file: IO[bytes], encoding: str | None, scratch: IO[bytes]
    ) -> None:
        self._scratch = scratch
        for index, (_, stream) in enumerate(streams_in(name, file)):
            if index:
                raise InputError(f"{name}: it holds several files; give one table, as CSV or .xlsx")
            for block in limits.checked_blocks(name, text_blocks(name, stream, encoding)):
                scratch.write(block.encode(errors="replace"))
        self.size = scratch.tell()  # in bytes

    def blocks(self) -> Iterator[str]:
        """Yield the text in pieces of many whole lines."""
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
