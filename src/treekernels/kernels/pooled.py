"""The baseline on an encoder's sentence vectors."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from treekernels.kernels.algebra import Comparison, Kernel, paired_lists, tree_list
from treekernels.space.encoder import Encoder, contexts_of
from treekernels.trees.tree import Tree


@dataclass(frozen=True)
class Pooled(Kernel):
    """An RBF kernel on the unit vectors of a SentenceEncoder or, if gamma is 0, their cosine."""

    space: Encoder
    gamma: float = 1

    def vectors(self, X: Iterable[Tree]) -> np.ndarray:
        return np.vstack(self.space._raw(contexts_of(X)))

    def __call__(self, X: Iterable[Tree], Y: Iterable[Tree] | None = None) -> np.ndarray:
        x = tree_list(X, "X")
        return self.against(x if Y is None else Y)(x)

    def against(self, Y: Iterable[Tree]) -> Comparison:
        return partial(self._compare, self.vectors(Y).astype(float))

    def _compare(self, y: np.ndarray, X: Iterable[Tree]) -> np.ndarray:
        return self._of_cosines(self.vectors(X) @ y.T)

    def paired(self, X: Iterable[Tree], Y: Iterable[Tree]) -> np.ndarray:
        return self._of_cosines(np.vecdot(*map(self.vectors, paired_lists(X, Y)), dtype=float))

    def _of_cosines(self, cosines: np.ndarray) -> np.ndarray:
        return np.exp(2 * self.gamma * (cosines - 1)) if self.gamma else cosines
