"""What lies behind a metric: each class's scores, the confusions, and how far confidence holds.

A confidence is a probability, as `predict` gives it. Any rate is a percentage.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product
from math import nan
from typing import Any, NamedTuple

import numpy as np

BINS = 10
THRESHOLDS = 0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99


class ClassScores(NamedTuple):
    rows: int  # that have the label
    predicted: int  # rows that were given it
    right: int  # rows that are both
    precision: float
    recall: float
    f1: float


class Confusion(NamedTuple):
    gold: Any  # among sets of labels, either may be None
    predicted: Any
    rows: int


class Bin(NamedTuple):
    answers: int
    confidence: float  # their mean
    right: float


class Threshold(NamedTuple):
    min_confidence: float
    answered: float
    right: float  # of the answered


class Answers(NamedTuple):
    """Things that a model said, each with its confidence and whether it was right."""

    confidence: np.ndarray
    right: np.ndarray

    def calibration(self) -> list[Bin]:
        """Bins of equal width, without the empty ones."""
        bins = np.minimum(self.confidence * BINS, BINS - 1).astype(int)
        return [
            Bin(int(own.sum()), float(self.confidence[own].mean()), _rate(self.right[own]))
            for own in bins == np.unique(bins)[:, None]
        ]

    def coverage(self, thresholds: Iterable[float] = THRESHOLDS) -> list[Threshold]:
        """What `predict --min-confidence` would keep, for as long as it keeps anything."""
        kept = ((least, self.confidence >= least) for least in thresholds)
        return [Threshold(p, _rate(own), _rate(self.right[own])) for p, own in kept if own.any()]


def calibration_error(bins: Sequence[Bin]) -> float:
    """The expected calibration error, in percentage points."""
    gaps = sum(own.answers * abs(100 * own.confidence - own.right) for own in bins)
    return gaps / sum(own.answers for own in bins) if bins else nan


def labels_of(row: Any) -> set[Any]:
    """A class counts as a set of one label."""
    return {*row} if isinstance(row, tuple) else {row}


def in_order(labels: Iterable[Any]) -> list[Any]:
    """A model's labels may be numbers where an unseen one is text."""
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def class_scores(gold: Iterable[Any], predicted: Iterable[Any]) -> dict[Any, ClassScores]:
    """Of each label that a row has or was given. A rate without any rows is NaN."""
    right, own, said = Counter[Any](), Counter[Any](), Counter[Any]()
    for true, given in zip(map(labels_of, gold), map(labels_of, predicted), strict=True):
        right.update(true & given)
        own.update(true)
        said.update(given)

    def scores(hits: int, rows: int, given: int) -> ClassScores:
        rates = (
            100 * hits / total if total else nan for total in (given, rows, (rows + given) / 2)
        )
        return ClassScores(rows, given, hits, *rates)

    return {label: scores(right[label], own[label], said[label]) for label in in_order(own | said)}


def confusions(gold: Iterable[Any], predicted: Iterable[Any]) -> list[Confusion]:
    """Each missed label with each that its row wrongly got, the commonest first."""
    counts = Counter[tuple[Any, Any]]()
    for true, given in zip(map(labels_of, gold), map(labels_of, predicted), strict=True):
        if true != given:
            counts.update(product(*(in_order(x) or [None] for x in (true - given, given - true))))
    return [Confusion(*labels, rows) for labels, rows in counts.most_common()]


def _rate(marks: np.ndarray) -> float:
    return float(100 * marks.mean())
