"""Kernels between two pairs of texts. A pair's order makes no difference to them.

Their `against` is as a Kernel's, but a row or a column stands for two adjacent trees.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from treekernels.kernels.algebra import Comparison, Measure
from treekernels.trees.phrases import marked
from treekernels.trees.tree import Tree

GAMMA = 0.25


@dataclass(frozen=True)
class _BetweenPairs(Measure):
    kernel: Any

    def _leaves(self) -> list[Any]:
        return self.kernel._leaves()


class MarkedPairs(_BetweenPairs):
    """For (a, b) and (c, d), the mean over both ways to match them of (x + y) / 2 + x y.

    x and y are K(a, c) and K(b, d), or K(a, d) and K(b, c), on trees whose shared words are marked.
    """

    def against(self, Y: Iterable[Tree]) -> Comparison:
        return partial(self._compare, self.kernel.against(_marked(list(Y))))

    def _compare(self, compare: Comparison, X: Iterable[Tree]) -> np.ndarray:
        k = compare(_marked(list(X)))
        ways = (k[0::2, 0::2], k[1::2, 1::2]), (k[0::2, 1::2], k[1::2, 0::2])
        return np.mean([(x + y) / 2 + x * y for x, y in ways], axis=0)


@dataclass(frozen=True)
class VectorDifferences(_BetweenPairs):
    """An RBF kernel on |u - v| and u v, each scaled to a variance of 1 over the training pairs."""

    scales: tuple[float, ...] = (1.0, 1.0)

    def _fitted(self, trees: Sequence[Tree]) -> Self:
        fitted = super()._fitted(trees)
        scales = (float(half.var(axis=0).sum() ** 0.5) or 1.0 for half in fitted._halves(trees))
        return replace(fitted, scales=tuple(scales))

    def against(self, Y: Iterable[Tree]) -> Comparison:
        return partial(self._compare, self._points(Y))

    def _compare(self, y: np.ndarray, X: Iterable[Tree]) -> np.ndarray:
        x = self._points(X)
        distances = np.vecdot(x, x)[:, None] + np.vecdot(y, y) - 2 * x @ y.T
        return np.exp(-GAMMA * np.maximum(distances, 0))

    def _points(self, trees: Iterable[Tree]) -> np.ndarray:
        return np.hstack(list(map(np.divide, self._halves(trees), self.scales)))

    def _halves(self, trees: Iterable[Tree]) -> tuple[np.ndarray, np.ndarray]:
        vectors = self.kernel.vectors(trees)
        return abs(vectors[0::2] - vectors[1::2]), vectors[0::2] * vectors[1::2]


def _marked(trees: list[Tree]) -> list[Tree]:
    return [tree for pair in zip(trees[0::2], trees[1::2], strict=True) for tree in marked(*pair)]
