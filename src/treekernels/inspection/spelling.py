"""Labels as a model spells them. A file has as text what Python may have as a number."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any

from treekernels.data.cells import label_key, tidy
from treekernels.inspection.breakdown import in_order, labels_of
from treekernels.utils.errors import InputError
from treekernels.utils.text import parse_score

log = logging.getLogger(__name__)

_TRUTHS = {"true": "1", "false": "0"}


def respelt(rows: Sequence[Any], known: Iterable[Any]) -> list[Any]:
    """Classes or sets of labels, with each label that stands for a `known` one replaced by it."""
    exact = {label: label for label in known}
    by_key = {_key(label): label for label in exact}
    by_value = {value: label for label in exact if (value := _value(label)) is not None}

    def spelling(label: Any) -> Any:
        found = exact.get(label, by_key.get(_key(label), by_value.get(_value(label), label)))
        if isinstance(label, str) and isinstance(found, str) and label != found:
            if _key(label) != _key(found):  # as names, 1.1 and 1.10 differ
                return label
            log.warning("The label %r is taken as %r", label, found)
        return found

    own = {label: spelling(label) for label in in_order(set().union(*map(labels_of, rows)))}
    return [
        tuple(in_order({own[label] for label in row})) if isinstance(row, tuple) else own[row]
        for row in rows
    ]


def _key(label: Any) -> str:
    return label_key(tidy(str(label)))


def _value(label: Any) -> Any:
    try:
        return parse_score(_TRUTHS.get(_key(label), label)) if isinstance(label, str) else label
    except InputError:
        return None
