"""Trees and their labels as flat arrays. Beyond this module the engine sees no `Tree`.

Labels, groups and matches are known by hashes, so any two forests of one process can be compared.
"""

from collections.abc import Iterator, Sequence
from itertools import compress, starmap
from typing import Any, NamedTuple

import numpy as np

from treekernels.kernels.engine.nodes import Nodes, flatten, hashed, integers
from treekernels.kernels.engine.numbering import SCATTER, numbered, one_of_each, starts, u
from treekernels.kernels.engine.similarity import Equality, Match, Smoothing
from treekernels.trees.tree import Tree
from treekernels.utils.jit import compiled
from treekernels.utils.vectors import stacked

COMPOSED_AT_ONCE = 256  # vectors, which then stay in the processor's cache


class Labels(NamedTuple):
    """The distinct labels, with the fields of `similarity.Label`."""

    identity: np.ndarray
    group: np.ndarray
    weight: np.ndarray
    # A column for each of a label's matches.
    offers: np.ndarray
    seeks: np.ndarray
    vector: np.ndarray  # twice its row, and 1 more if it is composed; -1 without a match


class Forest(NamedTuple):
    labels: Labels
    vectors: tuple[np.ndarray, ...]  # of words, and composed
    label: np.ndarray  # by node, in the order of `flatten`
    arity: np.ndarray
    size: np.ndarray  # by tree
    apart: bool = False  # whether a tree's nodes match only those of the tree with its index

    def part(self, trees: slice, apart: bool = False) -> "Forest":
        """Some adjacent trees, with only their own labels."""
        start = self.size[: trees.start].sum()
        nodes = slice(start, start + (size := self.size[trees]).sum())
        labels, label = _labels_in(self.labels, self.label[nodes], size, apart)
        return Forest(labels, self.vectors, label, self.arity[nodes], size, apart)

    def with_own_vectors(self) -> "Forest":
        """Of a part, so that keeping it does not keep all the vectors of the whole."""
        vector, vectors = self.labels.vector.copy(), []
        for kind, whole in enumerate(self.vectors):
            own = (vector >= 0) & (vector % 2 == kind)
            (rows, _), row = numbered(vector[own] // 2)
            vector[own] = 2 * row + kind
            vectors.append(whole[rows])
        return self._replace(labels=self.labels._replace(vector=vector), vectors=tuple(vectors))

    def comparable_pairs(self) -> int:
        """How many pairs of its labels have a σ."""
        return int(np.square(np.bincount(numbered(self.labels.group)[1])).sum())


def encode(trees: Sequence[Tree], similarity: Equality) -> Forest:
    if isinstance(similarity, Smoothing):
        return _described(similarity.placed(flatten(trees), trees), similarity)
    return _of_keys(*hashed(tuple(trees))[:3])


def encode_productions(trees: Sequence[Tree]) -> Forest:
    """For SSTK and STK, where two nodes match if their labels and their children's are equal."""
    keys, arity, size, _ = hashed(tuple(trees))
    return _of_keys(_productions(keys, arity, starts(size)), arity, size)


def _hashes(items: list[Any]) -> np.ndarray:
    return np.fromiter(map(hash, items), np.int64, len(items))


def _of_keys(by_node: np.ndarray, arity: np.ndarray, size: np.ndarray) -> Forest:
    (keys, _), label = numbered(by_node)
    none, no_vectors = np.empty((len(keys), 0), np.int64), np.empty((0, 0), np.float32)
    labels = Labels(keys, keys, np.ones(len(keys)), none, none, none)
    return Forest(labels, (no_vectors, no_vectors), label, arity, size)


def _described(nodes: Nodes, similarity: Smoothing) -> Forest:
    # Unpacked at once: keeping the Label objects would set off a full garbage collection.
    fields: list[Any] = []
    for label in starmap(similarity.describe, nodes.labels):
        fields += label
    identities, groups, weights, matches, *operands = (fields[at::7] for at in range(7))
    identity, distinct = numbered(_hashes(identities))
    kept = one_of_each(distinct, len(identity.keys))

    # Many labels share one tuple of matches.
    shared, family = numbered(integers(list(map(id, matches))))
    families = [matches[at] for at in one_of_each(family, len(shared.keys)).tolist()]
    offers, seeks, composed = _tabulated(families)[:, family]
    vector, vectors = np.full(composed.shape, -1), []
    for kind in (0, 1):
        needed = (composed == kind).any(axis=1)
        vector = np.where(composed == kind, 2 * needed.cumsum()[:, None] - 2 + kind, vector)
        own = [list(compress(each, needed.tolist())) for each in operands]
        vectors.append(_vectors(similarity, *own, composed=bool(kind)))
    columns = _hashes(groups), np.array(weights, np.float64), offers, seeks, vector
    labels = Labels(identity.keys, *(column[kept] for column in columns))
    return Forest(labels, tuple(vectors), distinct[nodes.label], nodes.arity, nodes.size)


def _tabulated(families: list[tuple[Match, ...]]) -> np.ndarray:
    table = np.full((3, len(families), max(map(len, families))), -1)
    for row, matches in enumerate(families):
        for column, match in enumerate(matches):
            table[:, row, column] = hash(match.offers), hash(match.seeks), match.composed
    return table


def _vectors(similarity: Smoothing, *operands: list[Any], composed: bool) -> np.ndarray:
    def bands() -> Iterator[np.ndarray]:
        for top in range(0, len(operands[0]), COMPOSED_AT_ONCE):
            heads, modifiers, relations = (each[top : top + COMPOSED_AT_ONCE] for each in operands)
            yield similarity.vectors(heads, modifiers, relations, composed)

    return stacked(bands(), len(operands[0]))


@compiled
def _productions(keys: np.ndarray, arity: np.ndarray, node_start: np.ndarray) -> np.ndarray:
    """A hash of each node's label and its children's, from the labels' own."""
    mixed = keys.copy()
    for tree in range(len(node_start) - 1):
        child = node_start[tree] + 1
        for node in range(node_start[tree], node_start[tree + 1]):
            for _ in range(arity[node]):
                spread = u(mixed[node]) * u(SCATTER)
                mixed[node] = np.int64((spread ^ spread >> u(29)) * u(SCATTER)) + keys[child]
                child += 1
    return mixed


@compiled
def _labels_in(
    labels: Labels, label: np.ndarray, size: np.ndarray, apart: bool
) -> tuple[Labels, np.ndarray]:
    """Number the labels anew. `apart` gives each tree its own: its index goes into the keys."""
    number, renamed = np.full(len(labels.group), -1), np.empty_like(label)
    source, salt = np.empty_like(label), np.empty_like(label)
    count = known_from = stop = 0
    for tree in range(len(size)):
        known_from, stop = count * apart, stop + size[tree]
        for node in range(stop - size[tree], stop):
            if number[label[node]] < known_from:
                number[label[node]], source[count] = count, label[node]
                salt[count] = tree * apart * SCATTER
                count += 1
            renamed[node] = number[label[node]]

    identity, group = np.empty(count, np.int64), np.empty(count, np.int64)
    weight, shape = np.empty(count), (count, labels.vector.shape[1])
    offers, seeks = np.empty(shape, np.int64), np.empty(shape, np.int64)
    vector = np.empty(shape, np.int64)
    for new in range(count):
        old = source[new]
        identity[new], group[new] = labels.identity[old] + salt[new], labels.group[old] + salt[new]
        weight[new] = labels.weight[old]
        for match in range(shape[1]):
            offers[new, match] = labels.offers[old, match] + salt[new]
            seeks[new, match] = labels.seeks[old, match] + salt[new]
            vector[new, match] = labels.vector[old, match]
    return Labels(identity, group, weight, offers, seeks, vector), renamed
