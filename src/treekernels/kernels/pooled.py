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

    def _by_node(self, tree: Tree, others: list[Tree]) -> np.ndarray:
        """The whole text keeps what the encoder's marks around it give."""
        theirs = self.vectors(others).astype(float)
        words = self._above_floor(self._node_vectors(tree) @ theirs.T)
        return np.vstack([words, self._compare(theirs, [tree]) - words.sum(axis=0)])

    def _node_vectors(self, tree: Tree) -> np.ndarray:
        """Each token's part of their mean at the last layer, in the row of its first node."""
        last_layer = Encoder(self.space.model, prefix=self.space.prefix)
        tokens = last_layer._raw(contexts_of([tree]))[0].astype(float)
        tokens /= np.linalg.norm(tokens.sum(axis=0)) or 1
        vectors = np.zeros((tree.size, tokens.shape[1]))
        positions = [node.position for node in tree.nodes()]
        for position in set(positions) - {None}:
            vectors[positions.index(position)] = tokens[position]
        return vectors

    def _above_floor(self, cosines: np.ndarray) -> np.ndarray:
        """What each column's value has above that of a cosine of 0, shared out as its cosine is."""
        from scipy.special import exprel

        rate = 2 * self.gamma
        return cosines * (np.exp(-rate) * rate * exprel(rate * cosines.sum(axis=0)) if rate else 1)

    def _of_cosines(self, cosines: np.ndarray) -> np.ndarray:
        return np.exp(2 * self.gamma * (cosines - 1)) if self.gamma else cosines
