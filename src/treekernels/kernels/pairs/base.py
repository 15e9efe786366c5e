"""What the pair kernels share: matching two texts' words one to one, and an RBF on the result."""

from abc import abstractmethod
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, starmap
from typing import Any, NamedTuple, Self

import numpy as np

from treekernels.kernels.algebra import PairKernel, Prepared, pairs_of
from treekernels.kernels.checks import Pair
from treekernels.kernels.ngrams import DocumentFrequencies
from treekernels.trees.tree import Tree

UNMATCHED = -1
LEAST_ALIKE = 0.5  # words that are less similar never match
# Among equally alike words, one wins whose neighbours match too, or else the nearest.
NEIGHBOURS, DISTANCE = 0.1, 0.05

LEAST_SCALE = 0.05  # or a number that hardly varies in training would decide every distance
BATCH = 256  # pairs whose vectors are held at once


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


def rbf(x: np.ndarray, y: np.ndarray, gamma: float) -> np.ndarray:
    """Compute exp(-gamma |x - y|²) between each row of x and each of y."""
    distances = np.vecdot(x, x)[:, None] + np.vecdot(y, y) - 2 * x @ y.T
    return np.exp(-gamma * np.maximum(distances, 0))


def trees_of(pairs: Iterable[Pair]) -> list[Tree]:
    """Flatten pairs into one list of trees, which `pairs_of` undoes."""
    return [tree for pair in pairs for tree in pair]


class Description(NamedTuple):
    """How a pair's two texts differ: by how much, in numbers, and in what, in its details."""

    numbers: list[float]
    details: Any = None


@dataclass(frozen=True, kw_only=True)
class OrderedPairs(Prepared, PairKernel):
    """An RBF kernel on the standardised numbers of a `Description`, times a kernel on its details.

    In the product a detail, such as an added `not`, can mean one thing where all else is equal
    and another where little is. A pair differs from its reverse.
    """

    gamma: float = 0.3
    means: tuple[float, ...] = field(default=(), repr=False)
    scales: tuple[float, ...] = field(default=(), repr=False)

    def _read(self, trees: list[Tree]) -> Sequence[Any]:
        """Extract from each tree what `_describe` needs, such as its words' vectors."""
        return trees

    @abstractmethod
    def _describe(self, a: Any, b: Any) -> Description:
        """Say how two texts differ, as `_read` gives them."""

    def _prepare_details(self, details: Sequence[Any]) -> Any:
        """Turn the columns' details into what `_compare_details` takes."""
        return np.array(details)

    def _compare_details(self, prepared: Any, details: Sequence[Any]) -> np.ndarray | float:
        """Compute the kernel on details, which is 1 where there are none."""
        return 1.0

    def _fitted(self, trees: Sequence[Tree]) -> Self:
        fitted = super()._fitted(trees)
        numbers = np.array([each.numbers for each in fitted._descriptions(pairs_of(trees))])
        means, scales = numbers.mean(axis=0), np.maximum(numbers.std(axis=0), LEAST_SCALE)
        return replace(fitted, means=tuple(means.tolist()), scales=tuple(scales.tolist()))

    def _prepare(self, pairs: list[Pair]) -> tuple[np.ndarray, Any]:
        points, details = self._points_and_details(pairs)
        return points, self._prepare_details(details)

    def _compare(self, prepared: tuple[np.ndarray, Any], pairs: list[Pair]) -> np.ndarray:
        (y, theirs), (x, own) = prepared, self._points_and_details(pairs)
        return rbf(x, y, self.gamma / y.shape[1]) * self._compare_details(theirs, own)

    def _points_and_details(self, pairs: list[Pair]) -> tuple[np.ndarray, Sequence[Any]]:
        numbers, details = zip(*self._descriptions(pairs), strict=True)
        return (np.array(numbers) - (self.means or 0)) / (self.scales or 1), details

    def _descriptions(self, pairs: list[Pair]) -> Iterator[Description]:
        for start in range(0, len(pairs), BATCH):
            texts = self._read(trees_of(pairs[start : start + BATCH]))
            yield from starmap(self._describe, pairs_of(texts))


@dataclass(frozen=True, kw_only=True)
class Aligning(OrderedPairs, DocumentFrequencies):
    """Base class of the pair kernels that match the words of a pair's two texts one to one.

    A word weighs between 0 and 1, by its inverse document frequency in the training texts.
    """

    def alignment(self, a: Tree, b: Tree) -> list[tuple[int, int, float]]:
        """List the matched words: the index of each in its own text, and their similarity."""
        side, _ = self._align(*self._read([a, b]))
        matches = zip(side.matched.tolist(), side.partners[side.matched].tolist(), strict=True)
        return [(at, partner, float(side.alike[at, partner])) for at, partner in matches]

    @abstractmethod
    def _align(self, a: Any, b: Any) -> tuple[Side, Side]: ...

    def _words(self, tree: Tree) -> list[str]:
        return [label for _, label, _, _ in tree._flat()[1:]]

    def _fitted(self, trees: Sequence[Tree]) -> Self:
        texts = dict.fromkeys(tuple(self._words(tree)) for tree in trees)  # repeats count once
        return super(Aligning, self._counted(texts, len(texts), least=3))._fitted(trees)

    def _sides(self, a: list[str], b: list[str], alike: np.ndarray) -> tuple[Side, Side]:
        """Match two texts' words by their similarities, and return each text's side of it."""
        forward, backward = best_partners(alike)
        first = Side(a, self._weights(a), alike, forward)
        return first, Side(b, self._weights(b), alike.T, backward)

    def _weights(self, words: list[str]) -> np.ndarray:
        """Weigh words by their rarity.

        A new word counts as seen twice, since a training pair has seen its own words.
        """
        seen, total = np.array([self.frequencies.get(w, 2) for w in words]), self.documents + 3
        return np.log(total / seen) / np.log(total)
