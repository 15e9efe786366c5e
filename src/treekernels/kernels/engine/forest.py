"""Trees and their labels as flat arrays. Beyond this module the engine sees no `Tree`.

Labels, groups and matches are known by hashes, so any two forests of one process can be compared.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treekernels.kernels.engine.labels import describe
from treekernels.kernels.engine.nodes import Nodes, flatten
from treekernels.kernels.engine.numbering import SCATTER, numbered, runs_of, starts, u
from treekernels.kernels.engine.similarity import Family, Smoothing
from treekernels.trees.tree import Tree
from treekernels.utils.jit import compiled


class Labels(NamedTuple):
    """The distinct labels of a forest, with the fields of each one's `Family` as hashes."""

    identity: np.ndarray
    group: np.ndarray
    syntactic: np.ndarray
    # A column for each of a label's matches.
    offers: np.ndarray
    seeks: np.ndarray
    vector: np.ndarray  # twice its row, and 1 more if it is composed; -1 without a match


class Forest(NamedTuple):
    """Some trees as flat arrays."""

    labels: Labels
    vectors: tuple[np.ndarray, ...]  # of words, and composed
    label: np.ndarray  # by node, in the order of `flatten`
    arity: np.ndarray
    size: np.ndarray  # by tree
    apart: bool = False  # whether a tree's nodes match only those of the tree with its index

    def part(self, trees: slice, apart: bool = False) -> "Forest":
        """Cut out some adjacent trees, with only their own labels."""
        start = self.size[: trees.start].sum()
        nodes = slice(start, start + (size := self.size[trees]).sum())
        labels, label = _labels_in(self.labels, self.label[nodes], size, apart)
        return Forest(labels, self.vectors, label, self.arity[nodes], size, apart)

    def with_own_vectors(self) -> "Forest":
        """Copy the vectors that a part uses, so that keeping it does not keep the whole's.

        Vectors that offer the same match then lie side by side, so a product needs no copy.
        """
        vector, vectors = self.labels.vector.copy(), []
        for kind, whole in enumerate(self.vectors):
            own = np.flatnonzero((vector >= 0) & (vector % 2 == kind))
            (offers, _), offer = numbered(self.labels.offers.flat[own])
            own = own[runs_of(offer, len(offers)).item]
            (rows, _), row = numbered(vector.flat[own] // 2)
            vector.flat[own] = 2 * row + kind
            vectors.append(whole[rows])
        return self._replace(labels=self.labels._replace(vector=vector), vectors=tuple(vectors))

    def comparable_pairs(self) -> int:
        """Count the pairs of labels that share a group, and so have a σ."""
        return int(np.square(np.bincount(numbered(self.labels.group)[1])).sum())


def encode(trees: Sequence[Tree], similarity: Smoothing | None) -> Forest:
    """Turn trees into a forest. Without a similarity only equal labels match, as in PTK."""
    if similarity is None:
        return _of_keys(flatten(trees))
    described, nodes = describe(trees, similarity)
    families, family = described.families, described.family
    in_group = np.array([each.group is not None for each in families])[family]
    group = np.array([hash(each.group) for each in families])[family]
    syntactic = np.array([each.syntactic for each in families])[family]
    offers, seeks, composed = _tabulated(families).take(family, axis=1)
    is_composed = (composed == 1).any(axis=1)
    rows = np.where(composed == 1, is_composed.cumsum()[:, None] - 1, described.head[:, None])
    vector = np.where(composed < 0, -1, 2 * rows + composed)
    group = np.where(in_group, group, described.identity)
    labels = Labels(described.identity, group, syntactic, offers, seeks, vector)
    vectors = described.vectors, described.composed(np.flatnonzero(is_composed), similarity)
    return Forest(labels, vectors, nodes.label, nodes.arity, nodes.size)


def encode_productions(trees: Sequence[Tree]) -> Forest:
    """Turn trees into a forest whose labels are productions, as SSTK and STK match them."""
    nodes = flatten(trees)
    productions = _productions(nodes.label, nodes.arity, starts(nodes.size))
    return _of_keys(nodes._replace(label=productions))


def _of_keys(nodes: Nodes) -> Forest:
    """Make a forest in which only equal labels match."""
    (keys, _), label = numbered(nodes.label)
    none, no_vectors = np.empty((len(keys), 0), np.int64), np.empty((0, 0), np.float32)
    labels = Labels(keys, keys, np.zeros(len(keys), bool), none, none, none)
    return Forest(labels, (no_vectors, no_vectors), label, nodes.arity, nodes.size)


def _tabulated(families: list[Family]) -> np.ndarray:
    """Tabulate `offers`, `seeks` and `composed` by family and match, padded with -1."""
    most = max(len(each.matches) for each in families)
    cells: list[int] = []
    for family in families:
        for match in family.matches:
            cells += hash(match.offers), hash(match.seeks), match.composed
        cells += [-1] * 3 * (most - len(family.matches))
    return np.array(cells, np.int64).reshape(len(families), most, 3).transpose(2, 0, 1)


@compiled
def _productions(keys: np.ndarray, arity: np.ndarray, node_start: np.ndarray) -> np.ndarray:
    """Hash each node's label together with its children's."""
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
    """Keep only the labels in use. With `apart`, no two trees share a label or a group."""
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
    syntactic, shape = np.empty(count, np.bool_), (count, labels.vector.shape[1])
    offers, seeks = np.empty(shape, np.int64), np.empty(shape, np.int64)
    vector = np.empty(shape, np.int64)
    for new in range(count):
        old = source[new]
        identity[new], group[new] = labels.identity[old] + salt[new], labels.group[old] + salt[new]
        syntactic[new] = labels.syntactic[old]
        for match in range(shape[1]):
            offers[new, match] = labels.offers[old, match] + salt[new]
            seeks[new, match] = labels.seeks[old, match] + salt[new]
            vector[new, match] = labels.vector[old, match]
    return Labels(identity, group, syntactic, offers, seeks, vector), renamed
