"""Word vectors weighted by their rarity, and the baseline that adds them up."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from treekernels.encoders.encoder import Encoder
from treekernels.kernels.algebra import KernelBase
from treekernels.kernels.vector_kernel import VectorKernel
from treekernels.space.word_space import WordSpace
from treekernels.trees.labels import split_key
from treekernels.trees.phrases import links_of
from treekernels.trees.tree import Tree


class WeightedWords(NamedTuple):
    """The words of one tree with their vectors and weights, the root first."""

    keys: np.ndarray  # hashes; words with equal ones match fully, even without vectors
    vectors: np.ndarray
    weights: np.ndarray
    heads: np.ndarray  # the index of each word's head; the root is its own
    nodes: list[int]  # indices in `tree.nodes()`


@dataclass(frozen=True)
class IdfWeighted(KernelBase):
    """Base class of the kernels that weigh a word by its lemma's inverse document frequency."""

    space: WordSpace | Encoder
    documents: int = 0
    frequencies: Mapping[str, int] = field(default_factory=dict, repr=False)

    def _fitted(self, trees: Sequence[Tree]) -> Self:
        bags = (dict.fromkeys(split_key(link.key)[0] for link in links_of(t)) for t in trees)
        seen = Counter(lemma for bag in bags for lemma in bag)
        return replace(super()._fitted(trees), documents=len(trees), frequencies=seen)

    def _words(self, trees: Sequence[Tree]) -> list[WeightedWords]:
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
