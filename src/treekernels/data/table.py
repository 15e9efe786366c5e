"""What every data file is read into: a header of named columns, and rows of text under it."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from statistics import median_low
from typing import NamedTuple

from treekernels.data.columns import roles_named
from treekernels.trees.sentence import Sentence
from treekernels.utils.errors import InputError

# What a file may supply in place of a parser's output: a parse, or bracketed trees by name.
Given = Sentence | dict[str, str]


class NotText(str):
    """A cell that can be shown but is no text or label: a spreadsheet's #N/A, a JSON object."""


class Listed(NotText):
    """A list of labels, as JSON."""


class Record(NamedTuple):
    line: int
    cells: list[str]
    given: list[Given] | None = None

    @property
    def is_empty(self) -> bool:
        return not any(map(str.strip, self.cells))


class Table(NamedTuple):
    source: str  # the file, and the sheet
    columns: list[str]
    records: list[Record]  # each with a cell for every column
    unit: str = "line"

    def place(self, line: int) -> str:
        return f"{self.source}, {self.unit} {line}"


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


log = logging.getLogger(__name__)

SEARCHED = 30  # rows that are not empty


class Header(NamedTuple):
    roles: int  # that it names a column for
    fits: bool  # most rows under it have as many cells
    width: int  # cells that are filled
    record: Record


def find_header(records: Iterable[Record], named: Mapping[str, str]) -> Header:
    """The first row that names a column, unless that is a title; or else the first full row.

    A cell such as `question` may as well be a label, so one name counts only in a row that is
    wider than all above it.
    """
    rows = list(islice((record for record in records if not record.is_empty), SEARCHED))
    found, widths = None, [sum(bool(cell.strip()) for cell in row.cells) for row in rows]
    if not rows:
        return Header(0, False, 0, Record(0, []))

    def header(index: int) -> Header:
        row, below = rows[index], rows[index + 1 :]
        fits = 2 * sum(len(other.cells) == len(row.cells) for other in below) >= len(below)
        return Header(roles_named(row.cells, named), fits, widths[index], row)

    usual = median_low(widths)
    for index, row in enumerate(map(header, range(len(rows)))):
        wider = row.width > max(widths[:index], default=0)
        if found is None:
            found = row if row.roles > 1 or (row.roles and wider) else None
        elif found.roles == 1 and wider and row.roles > (found.width >= usual):
            found = row  # a title may hold a name too
    return found or header(next(i for i, w in enumerate(widths) if w >= usual))


def under_header(source: str, unit: str, header: Record, records: Sequence[Record]) -> Table:
    """Make the table. Empty rows are dropped, but within a single column they are empty texts."""
    columns = [" ".join(cell.split()) for cell in header.cells]
    table = Table(source, columns, [], unit)
    if any(record.line < header.line and not record.is_empty for record in records):
        log.info("%s is the header; what is above it is not read", table.place(header.line))
    filled = [
        record.line for record in records if record.line > header.line and not record.is_empty
    ]
    single = sum(map(bool, columns)) == 1
    for record in records:
        inside = filled and header.line < record.line <= filled[-1]
        if inside and (single or not record.is_empty):
            if _names(record) == _names(header) and not single:
                raise InputError(f"{table.place(record.line)}: the header again; remove that row")
            cells = record.cells[: len(columns)] + [""] * (len(columns) - len(record.cells))
            table.records.append(record._replace(cells=cells))
    return table


def _names(record: Record) -> list[str]:
    return [cell.strip().casefold() for cell in record.cells if cell.strip()]
