"""The baselines that count words: a binary bag of words, and TF-IDF of n-grams."""

from __future__ import annotations

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain, repeat
from math import hypot
from typing import Any, Self

import numpy as np

from treekernels.kernels.algebra import Kernel, KernelBase, Prepared
from treekernels.kernels.checks import paired_lists
from treekernels.trees.forest import Forest, starts
from treekernels.trees.phrases import words_by_node, words_of
from treekernels.trees.tokens import TOKENIZER, Tokenizer, terms_of
from treekernels.trees.tree import Tree

MOST_TERMS = 100_000  # in a linear model, which has a weight for each of them and each class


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
        seen = Counter(chain.from_iterable(map(dict.fromkeys, texts)))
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
        return self._counted((chain(*self._ngrams(tree)) for tree in trees), len(trees))

    def _embedding(self, trees: Forest) -> Self:
        """Keep the commonest terms as columns. The others count only for a vector's length."""
        common = Counter(self.frequencies).most_common(MOST_TERMS)
        return replace(self, frequencies=dict([own for own in common if own[1] > 1] or common))

    def vectors(self, X: Iterable[Tree]) -> Any:
        from scipy.sparse import csr_array

        _, rows, columns, weights = self._weighted(trees := list(X))
        known, shape = columns < len(self.frequencies), (len(trees), len(self.frequencies))
        edges = starts(np.bincount(rows[known], minlength=len(trees)))
        return csr_array((weights[known], columns[known], edges), shape, np.float32)

    def _dots_by_node(self, tree: Tree, weights: np.ndarray) -> np.ndarray:
        return _matrix([*self._node_vectors(tree), {}], self._columns) @ weights

    def _ngrams(self, tree: Tree) -> tuple[list[str], list[str]]:
        """List the n-grams of words, with the prefix w, and those of characters, with c."""
        chunks = [self._cut(word) for word in words_of(tree)]
        tokens = [token for own, _ in chunks for token in own]
        runs = (zip(*(tokens[at:] for at in range(n + 1)), strict=False) for n in range(self.words))
        return ["w" + " ".join(run) for run in chain(*runs)], [*chain(*(own for _, own in chunks))]

    def _cut(self, word: str) -> tuple[list[str], list[str]]:
        return _pieces(word, self.characters, self._tokenizer)

    def _terms(self, tree: Tree) -> list[tuple[str, int]]:
        chunks = {node: self._cut(word) for node, word in words_by_node(tree).items()}
        firsts = [node for node, (tokens, _) in chunks.items() for _ in tokens]
        nodes = [node for n in range(self.words) for node in firsts[: max(len(firsts) - n, 0)]]
        nodes += [node for node, (_, ngrams) in chunks.items() for _ in ngrams]
        return list(zip(chain(*self._ngrams(tree)), nodes, strict=True))

    def _vector(self, tree: Tree) -> dict[str, float]:
        terms, _, _, weights = self._weighted([tree])
        return dict(zip(terms, weights.tolist(), strict=True))

    def _weighted(self, trees: list[Tree]) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
        """List each tree's terms with their row, column and weight. Both kinds weigh the same."""
        counts = [Counter(own) for tree in trees for own in self._ngrams(tree)]
        terms, kinds = [*chain(*counts)], np.repeat(range(len(counts)), list(map(len, counts)))
        columns = np.fromiter(map(self._columns.get, terms, repeat(len(self._columns))), int)
        weights = 1 + np.log(np.fromiter(chain(*map(Counter.values, counts)), float))
        weights *= self._rarities[columns]
        for together in (kinds, kinds // 2):
            weights /= np.sqrt(np.bincount(together, weights**2))[together]
        return terms, kinds // 2, columns, weights

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: at for at, term in enumerate(sorted(self.frequencies))}

    @cached_property
    def _rarities(self) -> np.ndarray:
        """Each column's inverse document frequency, and then that of an unknown term."""
        seen = np.array([*map(self.frequencies.get, self._columns), 0])
        return np.log((self.documents + 1) / (seen + 1)) + 1


@lru_cache(2**15)
def _pieces(word: str, characters: int, tokenizer: int) -> tuple[list[str], list[str]]:
    """Cut a word into its tokens, and into its n-grams of characters."""
    padded, sizes = f" {word.lower()} ", range(2, characters + 1)
    ngrams = ["c" + padded[at : at + n] for n in sizes for at in range(len(padded) + 1 - n)]
    return terms_of(padded, tokenizer), ngrams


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
