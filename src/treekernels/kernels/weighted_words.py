"""The baselines on word vectors, where rare words weigh more: their sum, and their alignment."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import log
from typing import NamedTuple, Self

import numpy as np

from treekernels.encoders.encoder import Encoder
from treekernels.kernels.algebra import Measure
from treekernels.kernels.vector_kernel import VectorKernel
from treekernels.space.word_space import WordSpace
from treekernels.trees.labels import split_key
from treekernels.trees.phrases import links_of
from treekernels.trees.tree import Tree


class _Words(NamedTuple):
    """The words of one tree, the root first."""

    keys: np.ndarray  # words that share one are alike, even without vectors
    vectors: np.ndarray
    weights: np.ndarray
    heads: np.ndarray  # the root is its own
    nodes: list[int]


@dataclass(frozen=True)
class _Weighted(Measure):
    """A word's weight is its lemma's inverse document frequency in the training trees."""

    space: WordSpace | Encoder
    documents: int = 0
    frequencies: Mapping[str, int] = field(default_factory=dict, repr=False)

    def _fitted(self, trees: Sequence[Tree]) -> Self:
        bags = (dict.fromkeys(split_key(link.key)[0] for link in links_of(t)) for t in trees)
        seen = Counter(lemma for bag in bags for lemma in bag)
        return replace(super()._fitted(trees), documents=len(trees), frequencies=seen)

    def _words(self, trees: Sequence[Tree]) -> list[_Words]:
        space, words = self.space, []
        tokens = space._vectors(trees) if isinstance(space, Encoder) else []
        for index, tree in enumerate(trees):
            links = links_of(tree)
            keys = [split_key(link.key)[0] for link in links]
            seen = np.array([self.frequencies.get(lemma, 0) for lemma in keys])
            if isinstance(space, Encoder):
                nodes = list(tree.nodes())
                vectors = tokens[index][[nodes[link.node].position or 0 for link in links]]
                keys = [f"{tree.context} {link.node}" for link in links]
            else:
                vectors = np.array([space.get(x.key, np.zeros(space.dim)) for x in links], "f4")
            weights = np.log((self.documents + 2) / (seen + 1))
            heads, places = np.array([x.head or 0 for x in links]), [x.node for x in links]
            words.append(_Words(np.array(list(map(hash, keys))), vectors, weights, heads, places))
        return words


class WeightedAdd(_Weighted, VectorKernel):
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


class WordAlignment(_Weighted):
    """Each word takes its most similar one in the other text, which covers a weighted share."""

    def paired(self, X: Sequence[Tree], Y: Sequence[Tree]) -> np.ndarray:
        """For each pair: the covers' harmonic mean, the lesser, the greater, and what is left."""
        features = []
        for a, b in zip(self._words(X), self._words(Y), strict=True):
            alike = np.where(a.keys[:, None] == b.keys, 1, np.maximum(a.vectors @ b.vectors.T, 0))
            alike, first, second = self._items(alike, a, b)
            totals = first.sum(), second.sum()
            covered = alike.max(axis=1) @ first, alike.max(axis=0) @ second
            low, high = sorted(np.divide(covered, totals))
            left = log(1 + max(sum(totals) - sum(covered), 0))
            features.append([2 * low * high / (low + high or 1), low, high, left])
        return np.array(features).reshape(-1, 4)

    def _items(self, alike: np.ndarray, a: _Words, b: _Words) -> tuple[np.ndarray, ...]:
        """The similarities of what is aligned, and each side's weights."""
        return alike, a.weights, b.weights


class PhraseAlignment(WordAlignment):
    """The same for head-modifier pairs, which are as alike as their heads times their modifiers."""

    def _items(self, alike: np.ndarray, a: _Words, b: _Words) -> tuple[np.ndarray, ...]:
        weights = (side.weights + side.weights[side.heads] for side in (a, b))
        return alike * alike[np.ix_(a.heads, b.heads)], *weights
