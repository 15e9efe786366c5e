"""A model's predictions beside the truth, row by row."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from functools import cached_property
from heapq import nlargest
from math import inf
from typing import Any, NamedTuple

import numpy as np

from treekernels.data.cells import label_key, tidy
from treekernels.data.datasets import gold_array, row_digests
from treekernels.learning.calibration import COVERED
from treekernels.learning.ranking import is_relevant, rows_by_query
from treekernels.models.model import Model
from treekernels.models.texts import Texts
from treekernels.report.breakdown import Answers, in_order, labels_of
from treekernels.utils.errors import InputError, located
from treekernels.utils.text import parse_score

ALL, SUPPORT_VECTORS, NOTHING = "all rows", "support vectors", "nothing"

_NO_ANSWERS = Answers(np.empty(0), np.empty(0, bool))


class LabelledRows(NamedTuple):
    items: Sequence[Any]  # strings, parses or trees; a pair's are adjacent
    gold: Sequence[Any]
    ids: Sequence[int]  # lines of a file, or positions in X
    strings: Sequence[str] = ()  # as in `Texts`
    source: str = ""  # the file
    unit: str = "row"  # what an id counts

    def place(self, at: int) -> str:
        return f"{self.unit} {self.ids[at]}"


class Overlap(NamedTuple):
    checked: str  # of the training data: ALL, SUPPORT_VECTORS or NOTHING
    rows: list[int]


class Case(NamedTuple):
    """An error, and what to explain of it."""

    severity: float
    at: int
    label: Any = None
    against: Any = None
    missed: int | None = None  # in a ranking, the first relevant row; `severity` is its rank


class Outcomes:
    """`gold` has each label as the model spells it, so that it can be compared with `predicted`."""

    def __init__(self, model: Model, rows: LabelledRows) -> None:
        self.model, self.rows, self.task = model, rows, model.task
        self.labels = model.weights.labels.tolist()
        with located(rows.source) if rows.source else nullcontext():
            self.texts = Texts(rows.items, model.spec.parser, model.spec.collapsed, rows.strings)
            self.decisions = model.decide(self.texts)
        self.predicted = model.weights.best(self.decisions).tolist()
        self.queries = np.array(self.texts.strings[::2], object) if self.task.ranked else None
        self.gold = list(rows.gold) if self.task.scored else respelt(rows.gold, self.labels)

    def array(self, values: Sequence[Any]) -> np.ndarray:
        """For the metrics, which need labels of one type."""
        if self.task.has_classes:
            return np.array(list(map(str, values)))
        return gold_array(values, self.task.sets)

    def text(self, at: int) -> str:
        return " | ".join(self.texts.strings[at * self.task.width : (at + 1) * self.task.width])

    @cached_property
    def unseen(self) -> dict[Any, int]:
        """The labels that the model cannot give, with their numbers of rows."""
        known, counts = set(self.labels), Counter[Any]()
        for own in [] if self.task.scored else self.gold:
            counts.update(in_order(labels_of(own) - known))
        return dict(counts.most_common())

    @cached_property
    def in_training(self) -> Overlap:
        """By position. An older model has no digests, but it may have its support vectors."""
        model, width = self.model, self.task.width
        checked, trained = ALL, model.row_digests
        if trained is None:
            checked = SUPPORT_VECTORS if model.examples.texts else NOTHING
            trained = row_digests(model.examples.texts, width)
        found = np.isin(row_digests(self.texts.strings, width), trained)
        return Overlap(checked, np.flatnonzero(found).tolist())

    @cached_property
    def confidence(self) -> np.ndarray | None:
        """None for an older model, and for a kernel's bare value."""
        with suppress(InputError):
            return self.model.confidence(self.decisions)
        return None

    @cached_property
    def claims(self) -> Answers:
        """All that `predict --confidence` says: of a label, of being relevant, of an interval."""
        if (confidence := self.confidence) is None:
            return _NO_ANSWERS
        if self.task.ranked:
            return Answers(confidence, self._relevant)
        if self.task.scored:
            inside = (confidence[:, 0] <= self.gold) & (self.gold <= confidence[:, 1])
            return Answers(np.full(len(inside), COVERED), inside)
        given = [(at, x) for at, own in enumerate(self.predicted) for x in in_order(labels_of(own))]
        return Answers(
            np.array([confidence[at, self._columns[label]] for at, label in given]),
            np.array([label in labels_of(self.gold[at]) for at, label in given], bool),
        )

    @cached_property
    def answers(self) -> Answers:
        """What one could withhold when in doubt: a label, or a query's first candidate."""
        if self.task.ranked and self.confidence is not None:
            firsts = [rows[0] for rows in self._orders]
            return Answers(self.confidence[firsts], self._relevant[firsts])
        return _NO_ANSWERS if self.task.scored else self.claims

    def worst(self, count: int) -> list[Case]:
        if self.task.ranked:
            cases = self._misranked()
        elif self.task.scored:
            errors = abs(self.decisions - self.gold).tolist()
            cases = (Case(error, at) for at, error in enumerate(errors) if error)
        else:
            cases = self._mislabelled()
        return nlargest(count, cases, key=lambda case: case.severity)

    def _mislabelled(self) -> Iterator[Case]:
        """By the margin of the wrong labels over the missed ones. Unseen classes come last."""
        for at, both in enumerate(zip(self.gold, self.predicted, strict=True)):
            true, given = map(labels_of, both)
            if true == given:
                continue
            extra, missed = (
                {
                    x: self.decisions[at, self._columns[x]]
                    for x in in_order(own & self._columns.keys())
                }
                for own in (given - true, true - given)
            )
            margin = sum(extra.values()) - sum(missed.values())
            wrong = [max(extra, key=extra.__getitem__)] if extra else []
            wrong += [min(missed, key=missed.__getitem__)] if missed else []
            yield Case(margin if missed or self.task.sets else -inf, at, *wrong)

    def _misranked(self) -> Iterator[Case]:
        """The queries' first candidates, by how far below them the first relevant one stands."""
        for rows in self._orders:
            if place := int(self._relevant[rows].argmax()):
                yield Case(place + 1, int(rows[0]), missed=int(rows[place]))

    @cached_property
    def _columns(self) -> dict[Any, int]:
        return {label: column for column, label in enumerate(self.labels)}

    @cached_property
    def _relevant(self) -> np.ndarray:
        return is_relevant(np.array(self.gold), self.texts.strings[::2])

    @cached_property
    def _orders(self) -> list[np.ndarray]:
        """Each query's rows, the best first. As in MAP, a tie counts against the model."""
        each = rows_by_query(self.texts.strings[::2])
        return [rows[np.lexsort((self._relevant[rows], -self.decisions[rows]))] for rows in each]


# Labels as a model spells them. A file has as text what Python may have as a number.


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
