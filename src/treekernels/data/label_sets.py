"""Several labels in one cell."""

import ast
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from treekernels.data.cells import tidy
from treekernels.data.keyed import as_cell
from treekernels.data.table import Listed, Table
from treekernels.utils.errors import InputError

SEPARATOR = "|"  # to join labels that came as a list
_USUAL = "|#;,"
_STRING = r"""(?:"[^"\\\n\0]*"|'[^'\\\n\0]*')"""
_PRINTED = re.compile(rf"\[(?:{_STRING}(?:, ?{_STRING})*+)?\]")  # as pandas writes a list


def with_lists(table: Table, gold: int) -> Table:
    """Take a column of cells like ["a", "b"] or ['a', 'b'] as lists, unless it has others too."""
    golds = (record.cells[gold] for record in table.records)
    if all(not cell.strip() or _listed(cell) for cell in golds):
        for record in table.records:
            record.cells[gold] = _listed(record.cells[gold]) or record.cells[gold]
    return table


def _listed(cell: str) -> Listed | None:
    if isinstance(cell, Listed):
        return cell
    with suppress(ValueError, RecursionError):
        value = json.loads(cell) if cell.startswith('["') else None
        value = ast.literal_eval(cell) if value is None and _PRINTED.fullmatch(cell) else value
        return found if isinstance(found := as_cell(value), Listed) else None
    return None


def check_names(cell: str) -> None:
    marks = json.loads(cell) if isinstance(cell, Listed) else []
    if set(marks) <= {0, 1} and len(marks) > len(set(marks)):
        raise InputError(f"{cell[:60]} has a mark for each label; list the labels' names instead")


def labels_in(cell: str, separator: str | None) -> tuple[str, ...]:
    """Sorted, and each once."""
    if isinstance(cell, Listed):
        labels = [each if isinstance(each, str) else json.dumps(each) for each in json.loads(cell)]
    else:
        labels = cell.split(separator) if separator else [cell]
    return tuple(sorted(set(map(tidy, labels)) - {""}))


def likely_separator(labels: Iterable[str]) -> tuple[str, str] | None:
    """A mark, and a label in which it stands between labels that other rows have alone."""
    known = set(labels)
    for label in sorted(known):
        for mark in _USUAL:
            if len(parts := labels_in(label, mark)) > 1 and known.issuperset(parts):
                return mark, label
    return None


def check_separator(separator: str, labels: Sequence[object]) -> None:
    if held := [label for label in map(str, labels) if separator in label]:
        raise InputError(
            f"the label {held[0]!r} holds {separator!r}; give another --label-separator"
        )
