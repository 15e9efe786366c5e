"""What every data file is read into: a header of named columns, and rows of text under it."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from treekernels.data import limits
from treekernels.trees.sentence import Sentence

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
