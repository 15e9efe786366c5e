"""The baseline on an encoder's sentence vectors."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from math import inf
from numbers import Real

import numpy as np

from treekernels.encoders.encoder import Encoder, contexts_of
from treekernels.kernels.algebra import Comparison, Kernel, paired_lists, tree_list
from treekernels.trees.labels import split_key
from treekernels.trees.relations import BACKWARDS, BETWEEN, FIRST, LEFT, RIGHT, SECOND
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.threads import batches
from treekernels.utils.vectors import stacked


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


# The baseline for relations: the mean vectors of two entities, and of the words between them.


@dataclass(frozen=True)
class SpanMeans(Pooled):
    """`Pooled`'s RBF on a unit vector that joins the means of the roles in a relation's tree.

    Its space is an Encoder's layer. In the cosine, each entity weighs 1 however many words it has,
    the words between, in the text or on the path, weigh `between`, and each side `outside`.
    """

    gamma: float = 0.7
    between: float = 1.5
    outside: float = 0.0

    def __post_init__(self) -> None:
        for name in ("gamma", "between", "outside"):
            if not (isinstance(value := getattr(self, name), Real) and 0 <= float(value) < inf):
                raise InputError(f"{name} must be a finite number, not negative; got {value!r}")

    def vectors(self, X: Iterable[Tree]) -> np.ndarray:
        trees = tree_list(X, "X")
        return stacked(map(self._joined, batches(trees, "Embedding", 512)), len(trees))

    def _joined(self, trees: list[Tree]) -> np.ndarray:
        terms = map(self._terms, trees, self.space._vectors(trees))
        return np.array([(factors @ words).ravel() for factors, words in terms])

    def _terms(self, tree: Tree, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The factor of each node's vector in each role's part of the whole, and those vectors."""
        weights = {FIRST: 1, SECOND: 1, BETWEEN: self.between, BACKWARDS: self.between}
        weights |= dict.fromkeys((LEFT, RIGHT), self.outside) if self.outside else {}
        nodes = list(tree.nodes())
        words = tokens[[node.position or 0 for node in nodes]]
        belongs = np.equal.outer([*weights], [split_key(node.label)[1] for node in nodes])
        lengths = np.linalg.norm(belongs @ words, axis=1)
        shares = np.array([*weights.values()]) * (lengths > 0)
        scales = np.sqrt(shares / (shares.sum() or 1)) / np.where(lengths, lengths, 1)
        return belongs * scales[:, None], words

    def _by_node(self, tree: Tree, others: list[Tree]) -> np.ndarray:
        factors, words = self._terms(tree, *self.space._vectors([tree]))
        theirs = self.vectors(others).reshape(len(others), len(factors), words.shape[1])
        cosines = sum(own[:, None] * words @ theirs[:, at].T for at, own in enumerate(factors))
        floor = self._of_cosines(np.zeros(len(others)))
        return np.vstack([self._above_floor(np.asarray(cosines)), floor])
