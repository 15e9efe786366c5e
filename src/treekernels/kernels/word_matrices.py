"""The word kernel as a dot product, which takes a time that is linear in a text's length.

The sum of (u·v)² over two texts' words is the dot product of their matrices Σ u uᵀ and Σ v vᵀ.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from treekernels.encoders.encoder import Encoder
from treekernels.kernels.vector_kernel import VectorKernel
from treekernels.kernels.weighted_words import word_traits, word_weights
from treekernels.trees.forest import Forest
from treekernels.trees.tree import Tree
from treekernels.utils.threads import cut
from treekernels.utils.vectors import shuffled, unit_rows

AXES = 128
ENOUGH_WORDS, ENOUGH_TEXTS = 20_000, 30  # to find them; a few long texts have only their own topics
FLOOR = 0.1  # of the mean variance, which is added to each axis's before it is evened out
SUM_SHARE = 0.11  # a square has lost the cosine's sign, which the words' plain sum brings back
_SHARES = 1 - SUM_SHARE, SUM_SHARE  # of the matrix, and of the sum


@dataclass(frozen=True, eq=False)
class WordMatrices(VectorKernel):
    """A text as the upper triangle of its words' matrix, followed by their sum.

    A tree is a root above all tokens of its text. For the matrix, the words' vectors are reduced
    to their main `axes`. With `cues`, each word has a weight, as in `WeightedWordPairs`.
    """

    space: Encoder
    axes: np.ndarray  # (the encoder's dimensions, at most AXES)
    cues: Encoder | None = None
    coefficients: tuple[float, ...] = ()

    normalize = False  # the matrix and the sum are normalised apart

    @classmethod
    def of(cls, space: Encoder, trees: Sequence[Tree]) -> WordMatrices:
        """Find the axes of a centred encoder's vectors, scaled so that they differ less in use."""
        drawn = (trees[at] for at in shuffled(len(trees), 0).tolist())
        products = np.zeros(())
        for read, some in cut(drawn, lambda tree: tree.size, ENOUGH_WORDS):
            words = space._stacked_vectors(some)[0]
            products = products + words.T @ words
            if read.stop >= ENOUGH_TEXTS:
                break
        variances, axes = np.linalg.eigh(products)
        scales = (variances + (FLOOR * variances.mean() or 1)) ** -0.25
        return cls(space, (axes * scales)[:, : -AXES - 1 : -1].astype(np.float32))

    @property
    def _dim(self) -> int:
        return len(self._triangle[0]) + len(self.axes)

    @cached_property
    def _triangle(self) -> tuple[np.ndarray, np.ndarray]:
        """The places of a flat matrix's upper triangle, and the factors that keep its length."""
        rows, columns = np.triu_indices(size := self.axes.shape[1])
        return rows * size + columns, np.where(rows == columns, 1, 2**0.5).astype(np.float32)

    def _words(self, trees: Sequence[Tree]) -> tuple[np.ndarray, np.ndarray]:
        """All tokens' vectors, as they enter the sum and, reduced, the matrix."""
        whole = self.space._stacked_vectors(trees)[0]
        reduced = unit_rows(whole @ self.axes)
        if self.cues is None:
            return whole, reduced
        firsts = Forest.of(trees).token_start
        places = np.arange(len(whole)) - firsts[:-1].repeat(np.diff(firsts))
        cues = whole if self.cues == self.space else self.cues._stacked_vectors(trees)[0]
        weights = word_weights(word_traits(cues, places), np.array(self.coefficients)[:, None])
        return weights * whole, np.sqrt(weights) * reduced

    def _raw_vectors(self, trees: Sequence[Tree]) -> np.ndarray:
        (whole, reduced), (places, factors) = self._words(trees), self._triangle
        vectors = np.empty((len(trees), self._dim), np.float32)
        ends = pairwise(Forest.of(trees).token_start.tolist())
        for vector, (start, end) in zip(vectors, ends, strict=True):
            words = reduced[start:end]
            np.multiply((words.T @ words.copy()).take(places), factors, out=vector[: len(places)])
            whole[start:end].sum(axis=0, out=vector[len(places) :])
        for part, share in zip(np.hsplit(vectors, [len(places)]), _SHARES, strict=True):
            part *= _factors(part, share)[:, None]
        return vectors

    def _node_vectors(self, tree: Tree) -> np.ndarray:
        return self._dots_by_node(tree, np.eye(self._dim, dtype=np.float32))[:-1]

    def _dots_by_node(self, tree: Tree, weights: np.ndarray) -> np.ndarray:
        """A word u gives uᵀWu, for each column's matrix W, so no word needs a long vector."""
        (whole, reduced), (places, factors) = self._words([tree]), self._triangle
        whole, reduced, size = whole.astype(float), reduced.astype(float), self.axes.shape[1]
        of_matrix, of_sum = map(_factors, ((reduced.T @ reduced).ravel(), whole.sum(0)), _SHARES)
        dots, matrix = of_sum * whole @ weights[len(places) :], np.zeros(size * size)
        for own, column in zip(dots.T, weights[: len(places)].T, strict=True):
            matrix[places] = column * factors
            own += of_matrix * np.vecdot(reduced @ matrix.reshape(size, size), reduced)
        return np.pad(dots, ((1, 1), (0, 0)))


def _factors(rows: np.ndarray, share: float) -> np.ndarray:
    """What gives each row this squared length. A zero row stays zero."""
    squares = np.vecdot(rows, rows)
    return np.sqrt(share / np.where(squares, squares, np.inf))
