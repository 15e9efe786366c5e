"""What the kernels share: an RBF kernel on a pair's numbers, times a kernel on its details.

The numbers say how much the two texts differ, and the details in what. In their product a detail,
such as an added `not`, can mean one thing where all else is equal and another where little is.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice, starmap
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from treekernels.kernels.algebra import Comparison, Measure
from treekernels.kernels.pairs.alignment import Side, best_partners
from treekernels.trees.tree import Tree

LEAST_SCALE = 0.05  # or a number that hardly varies in training would decide every distance
BATCH = 512  # texts whose vectors are held at once, so an even number
ANY = "pair"  # a term that every pair has, so that none is without

DetailKernel = Callable[[Sequence[Any]], np.ndarray | float]


class Description(NamedTuple):
    numbers: list[float]
    details: Any = None


@dataclass(frozen=True, kw_only=True)
class OrderedPairs(Measure, ABC):
    """Its `against` is as a Kernel's, but a row or a column stands for two adjacent trees."""

    gamma: float = 0.3
    means: tuple[float, ...] = field(default=(), repr=False)
    scales: tuple[float, ...] = field(default=(), repr=False)

    def _read(self, trees: list[Tree]) -> Sequence[Any]:
        """What `_described` takes for each tree."""
        return trees

    @abstractmethod
    def _described(self, a: Any, b: Any) -> Description: ...

    def _against_details(self, theirs: Sequence[Any]) -> DetailKernel:
        return _no_details

    def _fitted(self, trees: Sequence[Tree]) -> Self:
        fitted = super()._fitted(trees)
        numbers = np.array([each.numbers for each in fitted._descriptions(trees)])
        means, scales = numbers.mean(axis=0), np.maximum(numbers.std(axis=0), LEAST_SCALE)
        return replace(fitted, means=tuple(means.tolist()), scales=tuple(scales.tolist()))

    def against(self, Y: Iterable[Tree]) -> Comparison:
        points, details = self._points_and_details(Y)
        return partial(self._compare, points, self._against_details(details))

    def _compare(self, y: np.ndarray, of_details: DetailKernel, X: Iterable[Tree]) -> np.ndarray:
        x, details = self._points_and_details(X)
        return rbf(y, self.gamma / y.shape[1], x) * of_details(details)

    def _points_and_details(self, trees: Iterable[Tree]) -> tuple[np.ndarray, Sequence[Any]]:
        numbers, details = zip(*self._descriptions(trees), strict=True)
        return (np.array(numbers) - (self.means or 0)) / (self.scales or 1), details

    def _descriptions(self, trees: Iterable[Tree]) -> Iterator[Description]:
        rest = iter(trees)
        while batch := list(islice(rest, BATCH)):
            texts = self._read(batch)
            yield from starmap(self._described, zip(texts[0::2], texts[1::2], strict=True))


@dataclass(frozen=True, kw_only=True)
class Aligning(OrderedPairs):
    """A word weighs between 0 and 1, by its inverse document frequency in the training texts."""

    documents: int = 0
    frequencies: Mapping[str, int] = field(default_factory=dict, repr=False)

    def alignment(self, a: Tree, b: Tree) -> list[tuple[int, int, float]]:
        """Each match that the kernel uses: its places among the trees' words, and how alike."""
        side, _ = self._aligned(*self._read([a, b]))
        matches = zip(side.matched.tolist(), side.partners[side.matched].tolist(), strict=True)
        return [(at, partner, float(side.alike[at, partner])) for at, partner in matches]

    @abstractmethod
    def _aligned(self, a: Any, b: Any) -> tuple[Side, Side]: ...

    def _words(self, tree: Tree) -> list[str]:
        return [token.label for token in tree.children]

    def _fitted(self, trees: Sequence[Tree]) -> Self:
        texts = dict.fromkeys(tuple(self._words(tree)) for tree in trees)  # a query counts once
        seen = Counter(word for text in texts for word in dict.fromkeys(text))
        common = {word: count for word, count in seen.items() if count > 2}
        counted = replace(self, documents=len(texts), frequencies=common)
        return super(Aligning, counted)._fitted(trees)

    def _sides(self, a: list[str], b: list[str], alike: np.ndarray) -> tuple[Side, Side]:
        forward, backward = best_partners(alike)
        first = Side(a, self._weights(a), alike, forward)
        return first, Side(b, self._weights(b), alike.T, backward)

    def _weights(self, words: list[str]) -> np.ndarray:
        """A new word weighs as one seen twice, since a training pair has seen its own words."""
        seen, total = np.array([self.frequencies.get(w, 2) for w in words]), self.documents + 3
        return np.log(total / seen) / np.log(total)


def _no_details(_: Sequence[Any]) -> float:
    return 1.0


def rbf(y: np.ndarray, gamma: float, x: ArrayLike) -> np.ndarray:
    x = np.asarray(x)
    distances = np.vecdot(x, x)[:, None] + np.vecdot(y, y) - 2 * x @ y.T
    return np.exp(-gamma * np.maximum(distances, 0))


def against_terms(theirs: Sequence[set[str]]) -> DetailKernel:
    """Halfway between 1 and the cosine of two sets, so that pairs with no term in common count."""
    columns = {term: at for at, term in enumerate(sorted(set().union(*theirs)))}
    return partial(_compare_terms, columns, _term_matrix(theirs, columns).T.tocsr())


def _compare_terms(columns: dict[str, int], by_term: Any, own: Sequence[set[str]]) -> np.ndarray:
    return (1 + (_term_matrix(own, columns) @ by_term).toarray()) / 2


def _term_matrix(sets: Sequence[set[str]], columns: dict[str, int]) -> Any:
    from scipy.sparse import csr_array

    known = [sorted(columns[term] for term in own if term in columns) for own in sets]
    counts = list(map(len, known))
    values = np.repeat([(len(own) or 1) ** -0.5 for own in sets], counts)
    places = np.fromiter(chain(*known), int), np.cumsum([0, *counts])
    return csr_array((values, *places), (len(sets), len(columns)))
