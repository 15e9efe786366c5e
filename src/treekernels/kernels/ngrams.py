"""The baselines that count words: a binary bag of words, and TF-IDF of n-grams."""

from __future__ import annotations

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import hypot, log
from typing import Any, Self

import numpy as np

from treekernels.kernels.algebra import Kernel, KernelBase, Prepared
from treekernels.kernels.checks import paired_lists
from treekernels.trees.phrases import words_by_node, words_of
from treekernels.trees.tokens import TOKENIZER, Tokenizer, terms_of
from treekernels.trees.tree import Tree


class SparseKernel(Prepared, Kernel):
    """Base class of the kernels that are the cosine of two texts' weighted terms."""

    @abstractmethod
    def _terms(self, tree: Tree) -> list[tuple[str, int]]:
        """List each occurrence of a term, with the node at which it starts."""

    @abstractmethod
    def _vector(self, tree: Tree) -> dict[str, float]:
        """Weigh a tree's terms, so that the vector has unit length or is empty."""

    def _prepare(self, y: list[Tree]) -> SparseColumns:
        return SparseColumns(list(map(self._vector, y)))

    def _compare(self, prepared: SparseColumns, x: list[Tree]) -> np.ndarray:
        return prepared.dot(list(map(self._vector, x)))

    def paired(self, X: Iterable[Tree], Y: Iterable[Tree]) -> np.ndarray:
        sides = (map(self._vector, trees) for trees in paired_lists(X, Y))
        return np.array([_dot(*pair) for pair in zip(*sides, strict=True)], float)

    def _by_node(self, prepared: SparseColumns, tree: Tree) -> np.ndarray:
        return prepared.dot([*self._node_vectors(tree), {}])

    def _by_node_pair(self, a: Tree, b: Tree) -> np.ndarray:
        return SparseColumns(self._node_vectors(b)).dot(self._node_vectors(a))

    def _node_vectors(self, tree: Tree) -> list[dict[str, float]]:
        """Split a tree's vector among its nodes. A term's occurrences share its weight evenly."""
        occurrences, vector = self._terms(tree), self._vector(tree)
        counts = Counter(term for term, _ in occurrences)
        vectors: list[dict[str, float]] = [{} for _ in range(tree.size)]
        for (term, node), count in Counter(occurrences).items():
            vectors[node][term] = vector[term] * count / counts[term]
        return vectors


class SparseColumns:
    """Vectors of weights by term, indexed once for their dot products with many others."""

    def __init__(self, vectors: list[dict[str, float]]) -> None:
        self._terms = {term: at for at, term in enumerate(sorted(set().union(*vectors)))}
        self._by_term = _matrix(vectors, self._terms).T.tocsr()

    def dot(self, rows: list[dict[str, float]]) -> np.ndarray:
        return (_matrix(rows, self._terms) @ self._by_term).toarray()


@dataclass(frozen=True, kw_only=True)
class DocumentFrequencies(KernelBase):
    """Base class of the kernels that weigh a term by how many training texts have it."""

    documents: int = 0
    frequencies: Mapping[str, int] = field(default_factory=dict, repr=False)

    def _counted(self, texts: Iterable[Iterable[str]], documents: int, least: int = 1) -> Self:
        """A copy that knows the frequencies of the terms that at least `least` texts have."""
        seen = Counter(term for text in texts for term in dict.fromkeys(text))
        common = {term: count for term, count in seen.items() if count >= least}
        return replace(self, documents=documents, frequencies=common)


@dataclass(frozen=True)
class BagOfWords(SparseKernel):
    """The cosine of two texts' sets of lower-cased words."""

    def _terms(self, tree: Tree) -> list[tuple[str, int]]:
        return [(word.lower(), node) for node, word in words_by_node(tree).items()]

    def _vector(self, tree: Tree) -> dict[str, float]:
        return _unit(dict.fromkeys(map(str.lower, words_of(tree)), 1.0))


@dataclass(frozen=True)
class Tfidf(SparseKernel, DocumentFrequencies):
    """TF-IDF of n-grams of up to `words` words, and of two up to `characters` characters.

    An n-gram that the training texts lack counts as the rarest. Without it, two texts that differ
    only in new words would be equal.
    """

    words: int = 2
    characters: int = 0
    _tokenizer: Tokenizer = field(default=TOKENIZER, repr=False)  # that cut the counted terms

    def _fitted(self, trees: Sequence[Tree]) -> Self:
        return self._counted((dict(self._terms(tree)) for tree in trees), len(trees))

    def _terms(self, tree: Tree) -> list[tuple[str, int]]:
        """List the n-grams: one of words has the prefix w, and one of characters the prefix c."""
        chunks = [(word.lower(), node) for node, word in words_by_node(tree).items()]
        found = [
            (token, node) for chunk, node in chunks for token in terms_of(chunk, self._tokenizer)
        ]
        tokens = [token for token, _ in found]
        return [
            ("w" + " ".join(tokens[at : at + size]), found[at][1])
            for size in range(1, self.words + 1)
            for at in range(len(tokens) - size + 1)
        ] + [
            ("c" + f" {chunk} "[at : at + size], node)
            for chunk, node in chunks
            for size in range(2, self.characters + 1)
            for at in range(len(chunk) + 3 - size)
        ]

    def _vector(self, tree: Tree) -> dict[str, float]:
        kinds: dict[str, dict[str, float]] = {"w": {}, "c": {}}  # each has the same length
        for term, count in Counter(term for term, _ in self._terms(tree)).items():
            rarity = log((self.documents + 1) / (self.frequencies.get(term, 0) + 1)) + 1
            kinds[term[0]][term] = (1 + log(count)) * rarity
        return _unit(_unit(kinds["w"]) | _unit(kinds["c"]))


def _unit(vector: dict[str, float]) -> dict[str, float]:
    length = hypot(*vector.values())
    return {term: weight / length for term, weight in vector.items()}


def _dot(x: dict[str, float], y: dict[str, float]) -> float:
    return sum(weight * y.get(term, 0) for term, weight in x.items())


def _matrix(vectors: list[dict[str, float]], terms: dict[str, int]) -> Any:
    """Stack vectors as a sparse matrix with the columns `terms`, and drop any other term."""
    from scipy.sparse import csr_array

    known = [[term for term in vector if term in terms] for vector in vectors]
    weights = [vector[term] for vector, own in zip(vectors, known, strict=True) for term in own]
    columns = np.array([terms[term] for own in known for term in own], int)
    starts = np.cumsum([0, *map(len, known)])
    return csr_array((weights, columns, starts), (len(vectors), len(terms)), float)
