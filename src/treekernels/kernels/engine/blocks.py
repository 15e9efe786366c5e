"""Trees as blocks of flat arrays, the engine's input.

A block holds each distinct subtree of its trees once. It is made from those trees alone, and knows
labels, groups and matches by 64-bit hashes, so any two blocks of one process can be compared.
Python's hashes differ between processes: they may order only what cannot affect rounding.

Each `x_start` array cuts the items named x into runs, like the row pointer of a CSR matrix.
Indices are unsigned, which spares numba a test for negative ones.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress, count, starmap
from typing import NamedTuple

import numpy as np

from treekernels.kernels.engine.similarity import Equality, Label, Match, Operands
from treekernels.kernels.engine.subtrees import flatten, number_subtrees
from treekernels.trees.tree import Tree


class Labels(NamedTuple):
    """The distinct labels, sorted by group and then by their matches."""

    group_key: np.ndarray  # sorted
    label_start: np.ndarray  # by group
    group: np.ndarray
    weight: np.ndarray
    identity: np.ndarray  # sorted
    with_identity: np.ndarray  # the label that has each


class Matches(NamedTuple):
    """Every `Match` in a block, each with its run of labels and their run of vectors."""

    offers: np.ndarray
    seeks: np.ndarray
    composed: np.ndarray  # an index into `vectors`
    first_label: np.ndarray
    first_vector: np.ndarray
    length: np.ndarray
    vectors: tuple[np.ndarray, np.ndarray]


class Subtrees(NamedTuple):
    """The distinct subtrees, by group. A group starts with one for each of its labels, in order."""

    subtree_start: np.ndarray  # by group
    label: np.ndarray
    # Twins have the same group and children, so share the Σ of Δ. Their runs go from the leaves up.
    twin_start: np.ndarray
    twin: np.ndarray
    slot_start: np.ndarray  # by subtree; a slot is the place of one child
    child: np.ndarray  # by slot
    node_start: np.ndarray  # by tree
    at_node: np.ndarray  # the subtree at each node


class Edges(NamedTuple):
    """An index of slots by edge type: the parent's group and the child's. Only equal types match.

    A tail is a parent's slots from the first that has the edge type to its last.
    """

    key: np.ndarray  # sorted
    of_slot: np.ndarray
    parent: np.ndarray  # by slot, and then a number that no subtree has
    tail_start: np.ndarray  # two runs for each type: the tails of one slot, and the others
    tail: np.ndarray  # its first slot; short tails come before long ones


class Block(NamedTuple):
    """The input of PTK, SPTK and CSPTK for one side of a tile."""

    labels: Labels
    matches: Matches
    subtrees: Subtrees
    edges: Edges


def encode(trees: Sequence[Tree], similarity: Equality) -> Block:
    nodes = similarity.placed(flatten(trees), trees)
    labels, matches, number = _labels(starmap(similarity.describe, nodes.labels), similarity)
    subtrees = distinct_subtrees(number[nodes.label], nodes.arity, nodes.size, labels.group)
    return Block(labels, matches, subtrees, _edges(subtrees, labels))


def _labels(described: Iterable[Label], similarity: Equality) -> tuple[Labels, Matches, np.ndarray]:
    """Sort the distinct labels and compute their vectors. Also return each label's new index."""
    families: dict[tuple[Match, ...], int] = defaultdict(count().__next__)
    # Unpacked at once: keeping the Label objects would set off a full garbage collection.
    numbers: list[int] = []
    weights, operands = [], []
    for identity, group, weight, matches, head, modifier, relation in described:
        numbers += hash(identity), hash(group), families[matches]
        weights.append(weight)
        operands.append((head, modifier, relation))
    identities, groups, family = np.array(numbers, np.int64).reshape(-1, 3).T
    identity_key, kept, distinct = np.unique(identities, return_index=True, return_inverse=True)
    group_key, group_of = np.unique(groups[kept], return_inverse=True)
    order = np.lexsort((kept, family[kept], group_of))
    rank, kept = _ranks(order), kept[order]
    labels = Labels(
        group_key=group_key,
        label_start=_starts(np.bincount(group_of)),
        group=group_of[order].astype(np.uint32),
        weight=np.array(weights, np.float64)[kept],
        identity=identity_key,
        with_identity=rank,
    )
    operands = [operands[label] for label in kept.tolist()]
    return labels, _matches(list(families), family[kept], operands, similarity), rank[distinct]


def _matches(
    families: list[tuple[Match, ...]],
    family: np.ndarray,
    operands: list[Operands],
    similarity: Equality,
) -> Matches:
    """Tabulate the matches of each family: the adjacent labels that have the same ones."""
    listed = [
        (hash(match.offers), hash(match.seeks), match.composed, index)
        for index, matches in enumerate(families)
        for match in matches
    ]
    offers, seeks, composed, owner = np.array(listed, np.int64).reshape(-1, 4).T.copy()
    _, first_label, length = np.unique(family, return_index=True, return_counts=True)
    needed = np.zeros((2, len(families)), bool)
    needed[composed, owner] = True
    needed = needed[:, family]
    heads = pairs = similarity.vectors(list(compress(operands, needed[0].tolist())), composed=False)
    if needed[1].any():
        pairs = similarity.vectors(list(compress(operands, needed[1].tolist())), composed=True)
    return Matches(
        offers=offers,
        seeks=seeks,
        composed=composed,
        first_label=first_label[owner],
        first_vector=needed.cumsum(axis=1)[composed, first_label[owner]] - 1,
        length=length[owner],
        vectors=(heads, pairs),
    )


def distinct_subtrees(
    label: np.ndarray, arity: np.ndarray, size: np.ndarray, label_group: np.ndarray
) -> Subtrees:
    """Merge the equal subtrees of flattened trees, and sort them by their root's group."""
    ids = number_subtrees(label.astype(np.int64), arity, size)
    _, first_node, at_node = np.unique(ids.subtree, return_index=True, return_inverse=True)
    repeats = np.ones(len(first_node), bool)
    repeats[np.unique(label[first_node], return_index=True)[1]] = False
    order = np.lexsort((label[first_node], repeats, label_group[label[first_node]]))
    first_node, at_node = first_node[order], _ranks(order)[at_node]

    label, arity = label[first_node], arity[first_node]
    group, slot_start = label_group[label], _starts(arity)
    child_nodes = np.repeat(ids.first_child[first_node] - slot_start[:-1], arity)
    # A leaf is no twin, so that its Δ is computed just before its parent's, and is in the cache.
    child_list = np.where(arity, ids.child_list[first_node], ids.subtree[first_node])
    _, twins = np.unique(child_list * len(group) + group, return_inverse=True)
    return Subtrees(
        subtree_start=_starts(np.bincount(group)),
        label=label,
        twin_start=_starts(np.bincount(twins)),
        twin=np.argsort(twins).astype(np.uint32),
        slot_start=slot_start,
        child=at_node[child_nodes + np.arange(len(child_nodes))],
        node_start=_starts(size),
        at_node=at_node,
    )


def _edges(subtrees: Subtrees, labels: Labels) -> Edges:
    group_key = labels.group_key[labels.group[subtrees.label]]
    parent = np.repeat(np.arange(len(group_key)), np.diff(subtrees.slot_start))
    keys = group_key[parent] * 1_000_003 + group_key[subtrees.child]  # wraps around
    key, edge = np.unique(keys, return_inverse=True)
    first = np.unique(parent * len(key) + edge, return_index=True)[1]
    length = subtrees.slot_start[parent[first] + 1] - first
    # Equally long tails in a row make the engine's inner loop predictable.
    order = np.argsort(edge[first] * len(edge) + length, kind="stable")
    return Edges(
        key=key,
        of_slot=edge.astype(np.uint32),
        parent=np.append(parent, len(group_key)).astype(np.uint32),
        tail_start=_starts(np.bincount(2 * edge[first] + (length > 1), minlength=2 * len(key))),
        tail=first[order].astype(np.uint32),
    )


def _starts(lengths: np.ndarray) -> np.ndarray:
    starts = np.zeros(len(lengths) + 1, np.uint32)
    np.cumsum(lengths, out=starts[1:])
    return starts


def _ranks(order: np.ndarray) -> np.ndarray:
    ranks = np.empty(len(order), np.uint32)
    ranks[order] = np.arange(len(order))
    return ranks
