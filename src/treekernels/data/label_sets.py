"""Several labels in one cell."""

import json
from collections.abc import Iterable, Sequence

from treekernels.data.cells import tidy
from treekernels.data.table import Listed
from treekernels.utils.errors import InputError

SEPARATOR = "|"  # to join labels that came as a list
_USUAL = "|#;,"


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
