"""What every data file is read into: named columns, and rows of text."""

from dataclasses import dataclass, field
from typing import NamedTuple

from treekernels.trees.sentence import Sentence

# What a file may supply in place of a parser's output: a parse, or bracketed trees by name.
Given = Sentence | dict[str, str]


class NotText(str):
    """A cell that can be shown but is no text or label: a spreadsheet's #N/A, a JSON list."""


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
