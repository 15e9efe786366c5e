"""Trees as blocks of flat arrays, the engine's input.

A block holds each distinct subtree of its trees once. Its layout depends on those trees alone:
groups and matches are known by a hash of their key, so any two blocks can be compared.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from treekernels.kernels.similarity import Key, Match, Node
from treekernels.trees.tree import Tree


class Block(NamedTuple):
    """Each `x_start` array cuts the items named x into runs, like the row pointer of a CSR."""

    group_key: np.ndarray  # sorted
    # Labels, by group.
    label_start: np.ndarray
    label_group: np.ndarray
    # Distinct subtrees, by group and then by falling number of children.
    subtree_start: np.ndarray
    subtree_label: np.ndarray
    bottom_up: np.ndarray  # the subtrees, children before parents
    child_start: np.ndarray  # by subtree
    child: np.ndarray
    # The same children again. Layer j of a group holds the j-th child of each subtree that has
    # one; those subtrees are the first of the group.
    layer_start: np.ndarray  # by group
    slot_start: np.ndarray  # by layer
    slot: np.ndarray
    # Matches, sorted by what they offer, and the labels that have each.
    match_offers: np.ndarray
    match_seeks: np.ndarray
    match_weight: np.ndarray
    member_start: np.ndarray  # by match
    member_label: np.ndarray
    member_vector: np.ndarray  # a row of `vectors`, or -1
    vectors: np.ndarray
    # The subtree at each node, by tree.
    node_start: np.ndarray
    node: np.ndarray


def cut(sizes: Iterable[int], budget: int) -> list[slice]:
    """Cut items into runs of at most `budget` in size. A larger item is a run by itself."""
    runs: list[slice] = []
    used = 0
    for index, size in enumerate(sizes):
        if runs and used + size <= budget:
            runs[-1] = slice(runs[-1].start, index + 1)
            used += size
        else:
            runs.append(slice(index, index + 1))
            used = size
    return runs


def _hash(key: Key) -> int:
    return int.from_bytes(blake2b(repr(key).encode(), digest_size=8).digest(), signed=True)


def _starts(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def _ranks(order: np.ndarray) -> np.ndarray:
    ranks = np.empty(len(order), np.uint32)
    ranks[order] = np.arange(len(order))
    return ranks


class Encoder:
    """Makes blocks under one node similarity, describing each label once."""

    def __init__(self, similarity: Callable[[str, str], Node]) -> None:
        self._describe = cache(similarity)
        self._hash = cache(_hash)

    def __call__(self, trees: Sequence[Tree]) -> Block:
        labels, subtrees, nodes = _distinct_subtrees(trees)
        described = [self._describe(*label) for label in labels]

        keys = np.array([self._hash(node.group) for node in described], np.int64)
        group_key, label_group = np.unique(keys, return_inverse=True)
        label_order = np.argsort(label_group, kind="stable")

        label = np.array([subtree[0] for subtree in subtrees])
        arity = np.array([len(subtree) - 1 for subtree in subtrees])
        order = np.lexsort((-arity, label_group[label]))
        rank = _ranks(order)
        label, arity = label[order], arity[order]
        child = rank[[child for index in order.tolist() for child in subtrees[index][1:]]]

        return Block(
            group_key=group_key,
            label_start=_starts(np.bincount(label_group)),
            label_group=label_group[label_order],
            subtree_start=_starts(np.bincount(label_group[label])),
            subtree_label=_ranks(label_order)[label],
            bottom_up=rank,
            child_start=_starts(arity),
            child=child,
            **_layers(child, arity, label_group[label]),
            **self._matches([described[index] for index in label_order]),
            node_start=_starts([tree.size for tree in trees]),
            node=rank[nodes],
        )

    def _matches(self, described: list[Node]) -> dict[str, np.ndarray]:
        members: dict[int, list[tuple[int, int]]] = defaultdict(list)
        examples: dict[int, Match] = {}
        vectors: list[np.ndarray] = []
        for label, node in enumerate(described):
            for match in node.matches:
                if match.vector is not None and not (vectors and vectors[-1] is match.vector):
                    vectors.append(match.vector)
                key = self._hash(match.offers)
                examples[key] = match
                members[key].append((label, -1 if match.vector is None else len(vectors) - 1))
        keys = sorted(members)
        labels, rows = zip(*(member for key in keys for member in members[key]), strict=True)
        return {
            "match_offers": np.array(keys, np.int64),
            "match_seeks": np.array([self._hash(examples[key].seeks) for key in keys], np.int64),
            "match_weight": np.array([examples[key].weight for key in keys], np.float64),
            "member_start": _starts([len(members[key]) for key in keys]),
            "member_label": np.array(labels, np.uint32),
            "member_vector": np.array(rows, np.int64),
            "vectors": np.array(vectors, np.float32, ndmin=2),
        }


def _distinct_subtrees(
    trees: Sequence[Tree],
) -> tuple[list[tuple[str, str]], list[tuple[int, ...]], list[int]]:
    """Return the labels, the subtrees as (label, *children), and the subtree at each node."""
    labels: dict[tuple[str, str], int] = {}
    subtrees: dict[tuple[int, ...], int] = {}
    nodes = []
    for tree in trees:
        done: list[int] = []
        for node in reversed(list(tree.nodes())):
            subtree = [labels.setdefault((node.kind, node.label), len(labels))]
            for _ in node.children:
                subtree.append(done.pop())
            done.append(subtrees.setdefault(tuple(subtree), len(subtrees)))
            nodes.append(done[-1])
    return list(labels), list(subtrees), nodes


def _layers(child: np.ndarray, arity: np.ndarray, group: np.ndarray) -> dict[str, np.ndarray]:
    widest = np.zeros(group[-1] + 1, np.int64)
    np.maximum.at(widest, group, arity)
    layer_start = _starts(widest)
    place = np.arange(len(child)) - np.repeat(_starts(arity)[:-1], arity)
    layer = layer_start[np.repeat(group, arity)] + place
    return {
        "layer_start": layer_start,
        "slot_start": _starts(np.bincount(layer)),
        "slot": child[np.argsort(layer, kind="stable")],
    }
