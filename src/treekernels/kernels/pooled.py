"""The baselines that pool word vectors: by an encoder's mean, by span, or weighted by rarity."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Self

import numpy as np

from treekernels.encoders.encoder import Encoder, contexts_of
from treekernels.kernels.algebra import Embedding, Kernel, Prepared
from treekernels.kernels.checks import paired_lists, require_number, tree_list
from treekernels.kernels.ngrams import DocumentFrequencies
from treekernels.kernels.vector_kernel import VectorKernel
from treekernels.space.word_space import WordSpace
from treekernels.trees.forest import Forest
from treekernels.trees.phrases import links_of
from treekernels.trees.relations import BACKWARDS, BETWEEN, FIRST, LEFT, RIGHT, SECOND
from treekernels.trees.sentence import split_key
from treekernels.trees.tree import Tree
from treekernels.utils.threads import batches
from treekernels.utils.vectors import stacked


@dataclass(frozen=True)
class Pooled(Prepared, Kernel):
    """An RBF kernel on the unit vectors of a SentenceEncoder or, if gamma is 0, their cosine."""

    space: Encoder
    gamma: float = 1

    _HAS_VECTORS = True

    def vectors(self, X: Iterable[Tree]) -> np.ndarray:
        return np.vstack(self.space._raw(contexts_of(X)))

    def _embedding(self, trees: Forest) -> Embedding | None:
        return replace(self, gamma=0)

    def _dots_by_node(self, tree: Tree, weights: np.ndarray) -> np.ndarray:
        return self._by_node(weights.T.astype(float), tree)

    def _prepare(self, y: list[Tree]) -> np.ndarray:
        return self.vectors(y).astype(float)

    def _compare(self, prepared: np.ndarray, x: list[Tree]) -> np.ndarray:
        return self._values(self.vectors(x) @ prepared.T)

    def paired(self, X: Iterable[Tree], Y: Iterable[Tree]) -> np.ndarray:
        return self._values(np.vecdot(*map(self.vectors, paired_lists(X, Y)), dtype=float))

    def _by_node(self, prepared: np.ndarray, tree: Tree) -> np.ndarray:
        """Split the values among the words. The last row has the floor and the special tokens."""
        words = self._above_floor(self._node_vectors(tree) @ prepared.T)
        return np.vstack([words, self._compare(prepared, [tree]) - words.sum(axis=0)])

    def _by_node_pair(self, a: Tree, b: Tree) -> np.ndarray:
        cosines = self._node_cosines(a, b)
        return self._above_floor(cosines.reshape(-1, 1)).reshape(cosines.shape)

    def _node_cosines(self, a: Tree, b: Tree) -> np.ndarray:
        """Split the cosine of two trees among their pairs of nodes."""
        return self._node_vectors(a) @ self._node_vectors(b).T

    def _node_vectors(self, tree: Tree) -> np.ndarray:
        """Split the text's mean vector among its tokens, each in the row of its first node."""
        last_layer = Encoder(**{f.name: getattr(self.space, f.name) for f in fields(Encoder)})
        tokens = last_layer._raw(contexts_of([tree]))[0].astype(float)
        tokens /= np.linalg.norm(tokens.sum(axis=0)) or 1
        vectors = np.zeros((tree.size, tokens.shape[1]))
        positions = [-1 if position is None else position for _, _, position, _ in tree._flat()]
        distinct, firsts = np.unique(positions, return_index=True)
        vectors[firsts[distinct >= 0]] = tokens[distinct[distinct >= 0]]
        return vectors

    def _above_floor(self, cosines: np.ndarray) -> np.ndarray:
        """Turn the parts of a cosine, one column for each cosine, into parts of the kernel's value.

        They share what the value has above the floor, which is the value for a cosine of 0.
        """
        from scipy.special import exprel

        rate = 2 * self.gamma
        return cosines * (np.exp(-rate) * rate * exprel(rate * cosines.sum(axis=0)) if rate else 1)

    def _values(self, cosines: np.ndarray) -> np.ndarray:
        return np.exp(2 * self.gamma * (cosines - 1)) if self.gamma else cosines


@dataclass(frozen=True)
class SpanMeans(Pooled):
    """An RBF kernel on the joined mean vectors of two entities and of the words around them.

    Its space is one layer of an Encoder. In the cosine, each entity weighs 1 however many words it
    has. The words between, in the text or on the path, weigh `between`, and each side `outside`.
    """

    gamma: float = 0.7
    between: float = 1.5
    outside: float = 0.0

    def __post_init__(self) -> None:
        for name in ("gamma", "between", "outside"):
            require_number(name, getattr(self, name))

    def vectors(self, X: Iterable[Tree]) -> np.ndarray:
        trees = tree_list(X, "X")
        return stacked(map(self._joined_means, batches(trees, "Embedding", 512)), len(trees))

    def _embedding(self, trees: Forest) -> None:
        """None, since a relation depends on both entities at once, which no linear model sees."""

    def _joined_means(self, trees: list[Tree]) -> np.ndarray:
        terms = map(self._role_factors, trees, self.space._vectors(trees))
        return np.array([(factors @ words).ravel() for factors, words in terms])

    def _role_factors(self, tree: Tree, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a factor for each role and node, and each node's word vector.

        Their product has a row for each role, and those rows together have unit length.
        """
        weights = {FIRST: 1, SECOND: 1, BETWEEN: self.between, BACKWARDS: self.between}
        weights |= dict.fromkeys((LEFT, RIGHT), self.outside) if self.outside else {}
        _, labels, positions, _ = zip(*tree._flat(), strict=True)
        words = tokens[[position or 0 for position in positions]]
        belongs = np.equal.outer([*weights], [split_key(label)[1] for label in labels])
        lengths = np.linalg.norm(belongs @ words, axis=1)
        shares = np.array([*weights.values()]) * (lengths > 0)
        scales = np.sqrt(shares / (shares.sum() or 1)) / np.where(lengths, lengths, 1)
        return belongs * scales[:, None], words

    def _by_node(self, prepared: np.ndarray, tree: Tree) -> np.ndarray:
        factors, words = self._role_factors(tree, *self.space._vectors([tree]))
        theirs = prepared.reshape(len(prepared), len(factors), words.shape[1])
        cosines = sum(own[:, None] * words @ theirs[:, at].T for at, own in enumerate(factors))
        floor = self._values(np.zeros(len(prepared)))
        return np.vstack([self._above_floor(np.asarray(cosines)), floor])

    def _node_cosines(self, a: Tree, b: Tree) -> np.ndarray:
        (roles, words), (others, theirs) = map(
            self._role_factors, (a, b), self.space._vectors([a, b])
        )
        return roles.T @ others * (words @ theirs.T)


class WeightedWords(NamedTuple):
    """The words of one tree with their vectors and weights, the root first."""

    keys: np.ndarray  # hashes; words with equal ones match fully, even without vectors
    vectors: np.ndarray
    weights: np.ndarray
    heads: np.ndarray  # the index of each word's head; a root is its own
    nodes: list[int]  # indices in `tree.nodes()`


@dataclass(frozen=True)
class IdfWeighted(DocumentFrequencies):
    """Base class of the kernels that weigh a word by its lemma's inverse document frequency."""

    space: WordSpace | Encoder

    def _fitted(self, trees: Sequence[Tree]) -> Self:
        lemmas = ([split_key(link.key)[0] for link in links_of(tree)] for tree in trees)
        return super()._fitted(trees)._counted(lemmas, len(trees))

    def _words(self, trees: Sequence[Tree]) -> list[WeightedWords]:
        space, words = self.space, []
        tokens = space._vectors(trees) if isinstance(space, Encoder) else []
        for index, tree in enumerate(trees):
            links = links_of(tree)
            keys = [split_key(link.key)[0] for link in links]
            seen = np.array([self.frequencies.get(lemma, 0) for lemma in keys])
            if isinstance(space, Encoder):
                positions = [position or 0 for _, _, position, _ in tree._flat()]
                vectors = tokens[index][[positions[link.node] for link in links]]
                text = hash(tree.context)
                keys = [f"{text} {link.node}" for link in links]
            else:
                vectors = np.array([space.get(x.key, np.zeros(space.dim)) for x in links], "f4")
            weights = np.log((self.documents + 2) / (seen + 1))
            heads = np.array([at if x.head is None else x.head for at, x in enumerate(links)])
            places = [link.node for link in links]
            words.append(
                WeightedWords(np.array(list(map(hash, keys))), vectors, weights, heads, places)
            )
        return words


class WeightedAdd(IdfWeighted, VectorKernel):
    """The cosine of the weighted sums of two texts' word vectors."""

    normalize = True

    @property
    def _dim(self) -> int:
        return len(self.space.mean or ()) if isinstance(self.space, Encoder) else self.space.dim

    def _raw_vectors(self, trees: Sequence[Tree]) -> np.ndarray:
        return np.array([words.weights @ words.vectors for words in self._words(trees)])

    def _node_vectors(self, tree: Tree) -> np.ndarray:
        [words], vectors = self._words([tree]), np.zeros((tree.size, self._dim))
        vectors[words.nodes] = words.weights[:, None] * words.vectors
        return vectors
