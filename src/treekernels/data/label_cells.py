"""Reading the labels in a cell that is a structure: a list, marks of 0 and 1, several columns."""

import re
from collections.abc import Sequence
from statistics import mode
from typing import Any

from treekernels.data.keyed import as_cell
from treekernels.data.nested import structure_in
from treekernels.data.table import (
    MAX_COLUMNS,
    Faulty,
    Layout,
    Listed,
    Marks,
    NotText,
    Several,
    Table,
    stored_value,
)
from treekernels.utils.text import is_number

_MARKS = dict.fromkeys(["1", "1.0", "1,0", "true", "yes", "y", "x"], True)
_MARKS |= dict.fromkeys(["0", "0.0", "0,0", "false", "no", "n", ""], False)
_STRUCTURE = re.compile(r"""\[[^,'"{]*+[,'"{].*\]|\{[^,:'"]*+[,:'"].*\}|[\[{]['"{].*""", re.DOTALL)


def with_labels_read(table: Table, gold: int, layout: Layout, scored: bool) -> Table:
    """Make each gold cell of a held table plain, `Listed` or `Faulty`."""
    cells = [record.cells[gold] for record in table.records]
    if scored or layout.raw_labels:
        cells = [stored_value(cell) if cell or layout.raw_labels else cell for cell in cells]
    if any(isinstance(cell, Several) for cell in cells):
        cells = _of_columns([cell.parts if isinstance(cell, Several) else {} for cell in cells])
    elif not scored:
        cells = _of_structures(cells, table.columns[gold])
    for record, cell in zip(table.records, cells, strict=True):
        record.cells[gold] = cell
    return table


def _of_columns(rows: Sequence[dict[str, str]]) -> list[str]:
    """Read several columns: each is a label that a row marks, or else each holds a label."""
    filled = [stored_value(cell).strip().lower() for row in rows for cell in row.values() if cell]
    if 2 * sum(cell in _MARKS or is_number(cell) for cell in filled) >= len(filled):
        return list(map(_marked, rows))

    def named(cells: list[str]) -> str:
        odd = [cell for cell in cells if isinstance(cell, NotText) or _STRUCTURE.fullmatch(cell)]
        return NotText(odd[0]) if odd else Marks(as_cell(cells))

    return [named(list(row.values())) for row in rows]


def _marked(marks: dict[Any, Any]) -> str:
    """List the keys whose values are 1, or mean so."""
    cells = {str(key): stored_value(as_cell(mark)).strip() for key, mark in marks.items()}
    for key, cell in cells.items():
        if cell.lower() not in _MARKS:
            return Faulty(f"the label {key[:60]!r} is marked {cell[:60]!r}, and not 0 or 1")
    return Marks(as_cell([key for key, cell in cells.items() if _MARKS[cell.lower()]]))


def _is_marks(values: Any) -> bool:
    return 1 < len(values) <= MAX_COLUMNS and all(value in (0, 1) for value in values)


def _repeats_a_mark(value: Any) -> bool:
    return isinstance(value, list) and _is_marks(value) and len(set(value)) < len(value)


def _of_structures(cells: Sequence[str], column: str) -> list[str]:
    # A list of 0 and 1 may be the numbers of two labels, unless all lists are such or one repeats.
    filled = [structure_in(cell) for cell in cells if cell.strip() not in ("", "[]")]
    marks = list(filter(_is_marks, lists := [x for x in filled if isinstance(x, list)]))
    certain = len(marks) == len(lists) or any(map(_repeats_a_mark, marks))
    width = mode(map(len, marks)) if certain and 2 * len(marks) > len(filled) else 0

    def read(cell: str) -> str:
        value = structure_in(cell)
        if isinstance(cell, Faulty) or not cell.strip():
            return cell
        if isinstance(value, list) and len(value) == width > 0:
            return _marked(dict(enumerate(value)))
        if width and value != [] or _repeats_a_mark(value):
            return Faulty(f"{cell[:60]!r}: rows have a mark for each label, but not all as many")
        if value is None and not _STRUCTURE.fullmatch(cell.strip()):
            return cell
        if isinstance(value, dict) and value.keys() == {"choices"}:  # from Label Studio
            value = value["choices"]
        if isinstance(value, dict) and _is_marks(value.values()):
            return _marked(value)
        if isinstance(listed := as_cell(value), Listed):
            return listed
        advice = 'write several labels as ["a", "b"]'
        if isinstance(inner := value[0] if isinstance(value, list) else value, dict) and inner:
            advice = f"name a key in it, as in --label {column}.{next(iter(inner))!s:.40}"
        return Faulty(f"{cell[:60]} is not a text, a label or a score; {advice}")

    return list(map(read, cells))
