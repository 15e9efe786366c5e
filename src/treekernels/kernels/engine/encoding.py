"""A forest as one kernel sees it: which labels are equal, which may match, and by what vectors.

Beyond this module the engine sees only numbers. They are an `Alphabet`'s, so any two forests that
were encoded with one alphabet can be compared.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treekernels.kernels.engine.description import describe, identities
from treekernels.kernels.engine.numbering import (
    Alphabet,
    Runs,
    children_of,
    numbered,
    renumbered,
    runs_of,
)
from treekernels.kernels.engine.similarity import Compare, Family, Smoothing
from treekernels.kernels.engine.threads import Once
from treekernels.trees.forest import Forest

AT_ONCE = 256  # vectors, which then stay in the processor's cache
IN_A_JOB = 2048


class Matching(NamedTuple):
    """The distinct labels of some trees, with the fields of each one's `Family` as numbers."""

    identity: np.ndarray
    group: np.ndarray
    syntactic: np.ndarray
    # A column for each of a label's matches.
    offers: np.ndarray
    seeks: np.ndarray
    vector: np.ndarray  # twice its row, and 1 more if it is composed; -1 without a match


class Vectors:
    """A matrix with a row for each of some labels, which threads fill in band by band."""

    def __init__(
        self, labels: np.ndarray, make: Callable[[np.ndarray], np.ndarray], compare: Compare | None
    ) -> None:
        """`compare` gives the rows' σ, unless that is their dot product."""
        self._labels, self._make, self.compare = labels, make, compare
        first = make(labels[:1]) if len(labels) else np.empty((0, 0))
        dtype = object if first.dtype == object else np.float32
        self._matrix: np.ndarray = np.empty((len(labels), first.shape[1]), dtype)
        self.bands = [Once(self._fill, top) for top in range(0, len(labels), IN_A_JOB)]

    def whole(self) -> np.ndarray:
        for band in self.bands:
            band()
        return self._matrix

    def _fill(self, first: int) -> None:
        for top in range(first, min(first + IN_A_JOB, len(self._labels)), AT_ONCE):
            self._matrix[top : top + AT_ONCE] = self._make(self._labels[top : top + AT_ONCE])


class Encoded(NamedTuple):
    """Some trees, whose labels are numbered from the last node on."""

    labels: Matching
    vectors: tuple[Vectors, ...]  # of words, and composed
    label: np.ndarray  # by node
    arity: np.ndarray
    start: np.ndarray  # by tree

    def matrices(self) -> tuple[np.ndarray, ...]:
        return tuple([each.whole() for each in self.vectors])

    def part(self, trees: slice) -> "Encoded":
        """Cut out some adjacent trees, with only their own labels."""
        if trees == slice(0, len(self.start) - 1):
            return self
        start = self.start[trees.start : trees.stop + 1]
        whole = self.label[start[0] : start[-1]]
        last, label = renumbered(whole, len(self.labels.group))
        used = whole[last]
        labels = Matching(*[each.take(used, axis=0) for each in self.labels])
        arity = self.arity[start[0] : start[-1]]
        return Encoded(labels, self.vectors, label, arity, start - start[0])

    def comparable_pairs(self) -> int:
        """Count the pairs of labels that share a group, and so have a σ."""
        return int(np.square(np.bincount(numbered(self.labels.group)[1])).sum())


def encode(forest: Forest, alphabet: Alphabet, similarity: Smoothing | None = None) -> Encoded:
    """Encode a forest. Without a similarity only equal labels match, as in PTK."""
    if similarity is None:
        return _of_equals(forest, *identities(forest, alphabet))
    described, label = describe(forest, similarity, alphabet)
    families, family = described.families, described.family
    in_group = np.array([each.group is not None for each in families])[family]
    group = alphabet.of([each.group for each in families])[family]
    syntactic = np.array([each.syntactic for each in families])[family]
    table = _tabulated(families, alphabet)
    offers, seeks, composed = table.take(family, axis=1)

    def words(labels: np.ndarray) -> np.ndarray:
        if similarity.compare_words:
            keys = [described.strings[at] for at in described.parts.head[labels].tolist()]
            return np.array(keys, object)[:, None]
        return described.vectors[described.head[labels]]

    def compounds(labels: np.ndarray) -> np.ndarray:
        return described.composed(labels, similarity)

    vector, vectors = np.full_like(composed, -1), []
    kinds = (words, similarity.compare_words), (compounds, similarity.compare_composed)
    for kind, (make, compare) in enumerate(kinds):
        # Vectors that seek the same match lie side by side, so that a product needs no copy.
        has = table[2] == kind
        sought = table[1][np.arange(len(has)), has.argmax(axis=1)]
        labels = np.flatnonzero(has.any(axis=1)[family])
        labels = labels[runs_of(numbered(sought)[1][family[labels]], len(families)).item]
        row = np.empty(len(family), np.int64)
        row[labels] = 2 * np.arange(len(labels)) + kind
        np.copyto(vector, row[:, None], where=composed == kind)
        vectors.append(Vectors(labels, make, compare))
    group = np.where(in_group, group, described.identity)
    matching = Matching(described.identity, group, syntactic, offers, seeks, vector)
    return Encoded(matching, tuple(vectors), label, *_shape(forest))


def encode_productions(forest: Forest, alphabet: Alphabet) -> Encoded:
    """Encode a forest with productions as its labels, as SSTK and STK match them."""
    identity, label = identities(forest, alphabet)
    own, (start, child) = identity[label], children_of(forest.arity.astype(np.int64))
    productions = alphabet.of_sequences(own, Runs(start, own[child]))
    least = productions.min()
    last, label = renumbered(productions - least, 1 - least)
    return _of_equals(forest, productions[last], label)


def _of_equals(forest: Forest, identity: np.ndarray, label: np.ndarray) -> Encoded:
    """Encode a forest in which only equal labels match."""
    none = np.empty((len(identity), 0), np.int64)
    matching = Matching(identity, identity, np.zeros(len(identity), bool), none, none, none)
    return Encoded(matching, (_NO_VECTORS, _NO_VECTORS), label, *_shape(forest))


def _shape(forest: Forest) -> tuple[np.ndarray, np.ndarray]:
    """Copy the arities and offsets, since numba would compile once more for read-only arrays."""
    return forest.arity.astype(np.int64), forest.start.copy()


def _tabulated(families: list[Family], alphabet: Alphabet) -> np.ndarray:
    """Tabulate `offers`, `seeks` and `composed` by family and match, padded with -1."""
    counts = np.array([len(each.matches) for each in families])
    table = np.full((3, len(families), max(counts.max(), 1)), -1)
    if matches := [match for each in families for match in each.matches]:
        offers, seeks, composed = zip(*matches, strict=True)
        filled = np.arange(table.shape[2]) < counts[:, None]
        table[:, filled] = alphabet.of(offers), alphabet.of(seeks), composed
    return table


_NO_VECTORS = Vectors(np.empty(0, np.int64), np.asarray, None)
