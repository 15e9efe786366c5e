"""Kernels between pairs to which the order within a pair makes no difference."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import log
from typing import Any, Self

import numpy as np

from treekernels.kernels.algebra import Comparison, Kernel, PairKernel, Prepared, pairs_of
from treekernels.kernels.checks import Pair, pair_list
from treekernels.kernels.pairs.base import rbf, trees_of
from treekernels.kernels.pooled import IdfWeighted, WeightedWords
from treekernels.trees.phrases import mark_shared_words
from treekernels.trees.tree import Tree

GAMMA = 0.25


@dataclass(frozen=True)
class MarkedPairs(Prepared, PairKernel):
    """A tree kernel between the texts of two pairs, with each pair's shared words marked (`rel_`).

    For (a, b) and (c, d) it is the mean of (x + y) / 2 + x y over both ways to match the texts:
    x and y are K(a, c) and K(b, d), or K(a, d) and K(b, c).
    """

    kernel: Any

    def _parts(self) -> list[Kernel]:
        return [self.kernel]

    def _prepare(self, pairs: list[Pair]) -> Comparison:
        return self.kernel.against(mark_shared_words(pairs))

    def _compare(self, prepared: Comparison, pairs: list[Pair]) -> np.ndarray:
        values = prepared(mark_shared_words(pairs)).reshape(len(pairs), 2, -1, 2)
        (ac, ad), (bc, bd) = values.transpose(1, 3, 0, 2)
        return np.mean([(x + y) / 2 + x * y for x, y in ((ac, bd), (ad, bc))], axis=0)


class FeatureKernel(Prepared, PairKernel):
    """An RBF kernel on a vector of features for each pair."""

    @abstractmethod
    def features(self, pairs: Iterable[Pair]) -> np.ndarray:
        """Describe each pair by a row of numbers."""

    def _prepare(self, pairs: list[Pair]) -> np.ndarray:
        return self.features(pairs)

    def _compare(self, prepared: np.ndarray, pairs: list[Pair]) -> np.ndarray:
        return rbf(self.features(pairs), prepared, GAMMA)


@dataclass(frozen=True)
class VectorDifferences(FeatureKernel):
    """An RBF kernel on |u - v| and u v, where u and v are a pair's two vectors (`diff_`).

    Each of the two is scaled to a total variance of 1 over the training pairs.
    """

    kernel: Any  # one that has `vectors`
    scales: tuple[float, ...] = (1.0, 1.0)

    def _parts(self) -> list[Kernel]:
        return [self.kernel]

    def _fitted(self, trees: Sequence[Tree]) -> Self:
        fitted = super()._fitted(trees)
        both = fitted._difference_and_product(pairs_of(trees))
        return replace(fitted, scales=tuple(float(x.var(axis=0).sum() ** 0.5) or 1.0 for x in both))

    def features(self, pairs: Iterable[Pair]) -> np.ndarray:
        both = self._difference_and_product(pair_list(pairs, "pairs"))
        return np.hstack(list(map(np.divide, both, self.scales)))

    def _difference_and_product(self, pairs: list[Pair]) -> tuple[np.ndarray, np.ndarray]:
        vectors = self.kernel.vectors(trees_of(pairs))
        u, v = vectors.reshape(len(pairs), 2, vectors.shape[1]).swapaxes(0, 1)
        return abs(u - v), u * v


class WordAlignment(IdfWeighted, FeatureKernel):
    """An RBF kernel on how well each text's words are covered by their nearest in the other."""

    def features(self, pairs: Iterable[Pair]) -> np.ndarray:
        """Describe each pair by four numbers, of which the first is its score.

        They are the harmonic mean of the two texts' covered shares, the lesser share, the greater
        share, and the logarithm of the weight that is not covered.
        """
        rows = []
        sides = map(self._words, zip(*pair_list(pairs, "pairs"), strict=True))
        for a, b in zip(*sides, strict=True):
            alike = np.where(a.keys[:, None] == b.keys, 1, np.maximum(a.vectors @ b.vectors.T, 0))
            alike, first, second = self._units(alike, a, b)
            totals = first.sum(), second.sum()
            covered = alike.max(axis=1) @ first, alike.max(axis=0) @ second
            low, high = sorted(np.divide(covered, totals))
            left = log(1 + max(sum(totals) - sum(covered), 0))
            rows.append([2 * low * high / (low + high or 1), low, high, left])
        return np.array(rows).reshape(-1, 4)

    def _units(
        self, alike: np.ndarray, a: WeightedWords, b: WeightedWords
    ) -> tuple[np.ndarray, ...]:
        """The similarities of the units that are aligned, here words, and each text's weights."""
        return alike, a.weights, b.weights


class PhraseAlignment(WordAlignment):
    """An alignment of head-modifier phrases, as alike as their heads times their modifiers."""

    def _units(
        self, alike: np.ndarray, a: WeightedWords, b: WeightedWords
    ) -> tuple[np.ndarray, ...]:
        weights = (side.weights + side.weights[side.heads] for side in (a, b))
        return alike * alike[np.ix_(a.heads, b.heads)], *weights
