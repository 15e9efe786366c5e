"""The base classes of the library's pair kernels, and their RBF."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple, Self

import numpy as np

from treekernels.kernels.algebra import Pair, PairComparison, PairKernel, pair_list, pairs_of
from treekernels.kernels.pairs.alignment import Side, best_partners
from treekernels.trees.tree import Tree

LEAST_SCALE = 0.05  # or a number that hardly varies in training would decide every distance
BATCH = 256  # pairs whose vectors are held at once


def rbf(x: np.ndarray, y: np.ndarray, gamma: float) -> np.ndarray:
    """Compute exp(-gamma |x - y|²) between each row of x and each of y."""
    distances = np.vecdot(x, x)[:, None] + np.vecdot(y, y) - 2 * x @ y.T
    return np.exp(-gamma * np.maximum(distances, 0))


def trees_of(pairs: Iterable[Pair]) -> list[Tree]:
    """Flatten pairs into one list of trees, which `pairs_of` undoes."""
    return [tree for pair in pairs for tree in pair]


class PreparedPairKernel(PairKernel):
    """A pair kernel that does its work on Y once, and then compares any X with the result."""

    @abstractmethod
    def _prepare(self, pairs: list[Pair]) -> Any:
        """Turn the columns' pairs, at least one, into what `_compare` takes."""

    @abstractmethod
    def _compare(self, prepared: Any, pairs: list[Pair]) -> np.ndarray:
        """Compute a row of values for each of the pairs, of which there is at least one."""

    def __call__(self, X: Iterable[Pair], Y: Iterable[Pair] | None = None) -> np.ndarray:
        x = pair_list(X, "X")
        return self.against(x if Y is None else Y)(x)

    def against(self, Y: Iterable[Pair]) -> PairComparison:
        y = pair_list(Y, "Y")
        return partial(self._rows, self._prepare(y) if y else None, len(y))

    def _rows(self, prepared: Any, width: int, X: Iterable[Pair]) -> np.ndarray:
        x = pair_list(X, "X")
        return self._compare(prepared, x) if x and width else np.zeros((len(x), width))


class Description(NamedTuple):
    """How a pair's two texts differ: by how much, in numbers, and in what, in its details."""

    numbers: list[float]
    details: Any = None


@dataclass(frozen=True, kw_only=True)
class OrderedPairs(PreparedPairKernel):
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
class Aligning(OrderedPairs):
    """Base class of the pair kernels that match the words of a pair's two texts one to one.

    A word weighs between 0 and 1, by its inverse document frequency in the training texts.
    """

    documents: int = 0  # how many distinct training texts there are
    frequencies: Mapping[str, int] = field(default_factory=dict, repr=False)

    def alignment(self, a: Tree, b: Tree) -> list[tuple[int, int, float]]:
        """List the matched words: the index of each in its own text, and their similarity."""
        side, _ = self._align(*self._read([a, b]))
        matches = zip(side.matched.tolist(), side.partners[side.matched].tolist(), strict=True)
        return [(at, partner, float(side.alike[at, partner])) for at, partner in matches]

    @abstractmethod
    def _align(self, a: Any, b: Any) -> tuple[Side, Side]: ...

    def _words(self, tree: Tree) -> list[str]:
        return [token.label for token in tree.children]

    def _fitted(self, trees: Sequence[Tree]) -> Self:
        texts = dict.fromkeys(tuple(self._words(tree)) for tree in trees)  # repeats count once
        seen = Counter(word for text in texts for word in dict.fromkeys(text))
        common = {word: count for word, count in seen.items() if count > 2}
        counted = replace(self, documents=len(texts), frequencies=common)
        return super(Aligning, counted)._fitted(trees)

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
