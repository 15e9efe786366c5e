"""Matching the words of two texts one to one, and how much of each text that covers and moves."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

UNMATCHED = -1
LEAST_ALIKE = 0.5  # words that are less similar never match
# Among equally alike words, one wins whose neighbours match too, or else the nearest.
NEIGHBOURS, DISTANCE = 0.1, 0.05


class Side(NamedTuple):
    """One text of a pair. Each field has an entry for each of its words."""

    words: Sequence[str]
    weights: np.ndarray
    alike: np.ndarray  # to each word of the other text
    partners: np.ndarray  # places in the other text, or UNMATCHED

    @property
    def matched(self) -> np.ndarray:
        return np.flatnonzero(self.partners != UNMATCHED)

    @property
    def left_over(self) -> np.ndarray:
        """For each word, 1 minus its similarity to its partner, or 1 if it has none."""
        left, matched = np.ones(len(self.words)), self.matched
        left[matched] -= self.alike[matched, self.partners[matched]]
        return left

    def runs(self) -> list[list[int]]:
        """The matched words, cut wherever their partners do not follow each other."""
        matched = self.matched.tolist()
        ranks = self.partners[matched].argsort().argsort()
        starts = np.flatnonzero(np.diff(ranks, prepend=-2) != 1).tolist()
        return [matched[start:end] for start, end in pairwise([*starts, len(matched)])]

    def pivots(self) -> list[list[int]]:
        """The runs whose neighbours changed places, as `and` in `x and y` against `y and x`."""
        runs = self.runs()
        to = [self.partners[run[0]] for run in runs]
        return [runs[at] for at in range(1, len(runs) - 1) if to[at - 1] > to[at] > to[at + 1]]

    def moved(self) -> list[int]:
        """The fewest matched words without which the rest keep their order."""
        ends: list[int] = []  # for each length, the least partner that a rising chain ends in
        lengths = {}
        for word in self.matched.tolist():
            lengths[word] = length = bisect_left(ends, partner := int(self.partners[word]))
            ends[length : length + 1] = [partner]
        moved, wanted = [], len(ends) - 1
        for word in reversed(lengths):
            if lengths[word] == wanted:
                wanted -= 1
            else:
                moved.append(word)
        return moved[::-1]


def alike_in_spelling(a: Sequence[str], b: Sequence[str]) -> np.ndarray:
    """Dice's coefficient of the words' sets of three characters."""
    columns: dict[str, int] = {}
    grams = [
        [columns.setdefault(f" {word} "[at : at + 3], len(columns)) for at in range(len(word))]
        for word in (*a, *b)
    ]
    has = np.zeros((len(grams), len(columns)), np.float32)
    has[[row for row, own in enumerate(grams) for _ in own], [c for own in grams for c in own]] = 1
    x, y = has[: len(a)], has[len(a) :]
    return 2 * (x @ y.T) / (x.sum(axis=1)[:, None] + y.sum(axis=1))


def best_partners(alike: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Match rows with columns one to one, so that the sum of similarities is greatest.

    Returns each row's column and each column's row, or UNMATCHED.
    """
    from scipy.optimize import linear_sum_assignment

    (n, m), allowed = alike.shape, alike >= LEAST_ALIKE
    near = np.zeros((n + 4, m + 4))
    near[2:-2, 2:-2] = alike * allowed
    support = near[1:-3, 1:-3] + near[3:-1, 3:-1] + (near[:-4, :-4] + near[4:, 4:]) / 2
    distance = abs(np.linspace(0, 1, n)[:, None] - np.linspace(0, 1, m))
    gains = allowed * (alike + NEIGHBOURS * support - DISTANCE * distance)
    rows, columns = linear_sum_assignment(gains, maximize=True)
    rows, columns = rows[kept := allowed[rows, columns]], columns[kept]
    forward, backward = np.full(n, UNMATCHED), np.full(m, UNMATCHED)
    forward[rows], backward[columns] = columns, rows
    return forward, backward


def cover(side: Side, other: Side) -> list[float]:
    """Measure how much of one text is in the other.

    Counts are given as logarithms, so that a long text is no outlier.
    """
    weights, matched = side.weights, side.matched
    missing = weights * (1 - side.alike.max(axis=1))
    span = weights[matched[0] : matched[-1] + 1].sum() if len(matched) else 1
    counts = missing.sum(), len(weights) - len(matched), len(weights)
    return [
        missing.sum() / weights.sum(),
        missing.max(),
        weights[matched].sum() / weights.sum(),
        weights[matched].sum() / span,
        *np.log1p(counts),
        *(_shared_ngrams(side.words, other.words, size) for size in (1, 2, 3)),
    ]


def disorder(side: Side) -> list[float]:
    """Measure how far the matched words are from keeping their order."""
    weights, ranks = side.weights[side.matched], side.partners[side.matched].argsort().argsort()
    crossed = weights @ np.triu(ranks[:, None] > ranks) @ weights
    farthest = abs(ranks - np.arange(len(ranks))).max(initial=0)
    counts = side.weights[side.moved()].sum(), len(side.runs()[1:]), len(side.pivots()), farthest
    return [np.sqrt(crossed) / (weights.sum() or 1), *np.log1p(counts)]


def _shared_ngrams(words: Sequence[str], others: Sequence[str], size: int) -> float:
    """The share of one text's n-grams that the other has too."""
    own, theirs = (
        Counter(zip(*(each[at:] for at in range(size)), strict=False)) for each in (words, others)
    )
    return (own & theirs).total() / (own.total() or 1)
