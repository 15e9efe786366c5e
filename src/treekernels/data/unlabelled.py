"""Rows that have no label to learn, though their label's cell may be filled."""

import logging
from collections.abc import Callable
from typing import Any

from treekernels.data.cells import label_key
from treekernels.data.label_sets import labels_in
from treekernels.data.table import Record, Table
from treekernels.utils.errors import InputError

log = logging.getLogger(__name__)

ANSWER = "answer"  # Prodigy's column for whether the annotator agreed with the label

_REFUSALS = {"reject", "ignore"}
_MARKERS = {"-", "--", "?", "_", "na", "n/a", "#n/a", "nan", "null", "unlabeled", "unlabelled"}


def without(table: Table, unwanted: Callable[[Record], Any], what: str, if_all: str) -> Table:
    """Leave out some rows, with a notice."""
    if not (lines := [record.line for record in table.records if unwanted(record)]):
        return table
    if not (kept := [record for record in table.records if not unwanted(record)]):
        raise InputError(f"{table.source}: {if_all}")
    log.warning("%s: the first of %d %s row(s), skipped", table.place(lines[0]), len(lines), what)
    return table._replace(records=kept)


def without_marked(table: Table, gold: int, skipped: Any) -> Table:
    """Leave out the rows that an annotator refused, and those with one of the `skipped` labels."""
    at = table.columns.index(ANSWER) if ANSWER in table.columns else gold
    if at != gold and {record.cells[at] for record in table.records} <= {"accept", "", *_REFUSALS}:
        table = without(
            table,
            lambda record: record.cells[at] in _REFUSALS,
            "rejected or ignored",
            "no annotation was accepted",
        )
    skipped = skipped if isinstance(skipped, list | tuple) else [skipped]
    if not (keys := {label_key(str(label)) for label in skipped}):
        return table

    def is_marked(record: Record) -> bool:
        labels = labels_in(record.cells[gold], None)
        return bool(labels) and keys.issuperset(map(label_key, labels))

    return without(table, is_marked, "unlabelled", "every row has a label that is to be skipped")


def likely_markers(labels: set[str]) -> list[str]:
    """The labels that often stand for none. Beside their opposites, - and -1 are classes."""
    keys = set(map(label_key, labels))
    markers = _MARKERS - {"-", "--"} if "+" in keys else _MARKERS
    if not keys & {"1", "+1"} or "2" in keys and "-2" not in keys:
        markers = markers | {"-1"}
    return sorted(label for label in labels if label_key(label) in markers or label == "None")
