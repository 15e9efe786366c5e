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

from treekernels.kernels.engine.similarity import Equality, Label, Match, Words
from treekernels.kernels.engine.subtrees import flatten, share
from treekernels.trees.tree import Tree


class Labels(NamedTuple):
    """The distinct labels, by group and then by their matches."""

    group_key: np.ndarray  # sorted
    label_start: np.ndarray  # by group
    group: np.ndarray
    weight: np.ndarray
    identity: np.ndarray  # sorted
    with_identity: np.ndarray  # the label that has each


class Matches(NamedTuple):
    """Each is that of a run of labels, and a run of vectors."""

    offers: np.ndarray
    seeks: np.ndarray
    composed: np.ndarray  # which of `vectors`
    first_label: np.ndarray
    first_vector: np.ndarray
    length: np.ndarray
    vectors: tuple[np.ndarray, np.ndarray]


class Subtrees(NamedTuple):
    """The distinct subtrees, by group. In each, one of every label comes first, in their order."""

    subtree_start: np.ndarray  # by group
    label: np.ndarray
    # Twins have the same group and the same children. Their runs go from the leaves up.
    twin_start: np.ndarray
    twin: np.ndarray
    slot_start: np.ndarray  # by subtree; a slot is the place of one child
    child: np.ndarray  # by slot
    node_start: np.ndarray  # by tree
    at_node: np.ndarray


class Links(NamedTuple):
    """A link is a parent's group and a child's. A slot can match only those of the same link.

    A tail is a parent's slots from the first that has the link to its last.
    """

    key: np.ndarray  # sorted
    of_slot: np.ndarray
    parent: np.ndarray  # by slot, and then a number that no subtree has
    tail_start: np.ndarray  # two runs for each link: the tails of one slot, and the others
    tail: np.ndarray  # its first slot; short tails come before long ones


class Block(NamedTuple):
    labels: Labels
    matches: Matches
    subtrees: Subtrees
    links: Links


def encode(trees: Sequence[Tree], similarity: Equality) -> Block:
    nodes = similarity.placed(flatten(trees), trees)
    labels, matches, number = _labels(starmap(similarity.describe, nodes.labels), similarity)
    subtrees = distinct_subtrees(number[nodes.label], nodes.arity, nodes.size, labels.group)
    return Block(labels, matches, subtrees, _links(subtrees, labels))


def _labels(described: Iterable[Label], similarity: Equality) -> tuple[Labels, Matches, np.ndarray]:
    """The last result is the new number of each described label."""
    families: dict[tuple[Match, ...], int] = defaultdict(count().__next__)
    # Taken apart at once: labels that were kept would set off a search of all trees for garbage.
    numbers: list[int] = []
    weights, words = [], []
    for identity, group, weight, matches, head, modifier, relation in described:
        numbers += hash(identity), hash(group), families[matches]
        weights.append(weight)
        words.append((head, modifier, relation))
    identities, groups, family = np.array(numbers, np.int64).reshape(-1, 3).T
    identity_key, kept, alike = np.unique(identities, return_index=True, return_inverse=True)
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
    words = [words[label] for label in kept.tolist()]
    return labels, _matches(list(families), family[kept], words, similarity), rank[alike]


def _matches(
    families: list[tuple[Match, ...]], family: np.ndarray, words: list[Words], similarity: Equality
) -> Matches:
    """A family is the labels that have the same matches. Those are neighbours.

    `words` has each label's `Label.words`.
    """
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
    plain = made = similarity.vectors(list(compress(words, needed[0].tolist())), composed=False)
    if needed[1].any():
        made = similarity.vectors(list(compress(words, needed[1].tolist())), composed=True)
    return Matches(
        offers=offers,
        seeks=seeks,
        composed=composed,
        first_label=first_label[owner],
        first_vector=needed.cumsum(axis=1)[composed, first_label[owner]] - 1,
        length=length[owner],
        vectors=(plain, made),
    )


def distinct_subtrees(
    label: np.ndarray, arity: np.ndarray, size: np.ndarray, label_group: np.ndarray
) -> Subtrees:
    shared = share(label.astype(np.int64), arity, size)
    _, example, at_node = np.unique(shared.subtree, return_index=True, return_inverse=True)
    repeats = np.ones(len(example), bool)
    repeats[np.unique(label[example], return_index=True)[1]] = False
    order = np.lexsort((label[example], repeats, label_group[label[example]]))
    example, at_node = example[order], _ranks(order)[at_node]

    label, arity = label[example], arity[example]
    group, slot_start = label_group[label], _starts(arity)
    child_nodes = np.repeat(shared.first_child[example] - slot_start[:-1], arity)
    # A leaf is no twin, so that its Δ is computed just before its parent's, and is in the cache.
    brood = np.where(arity, shared.brood[example], shared.subtree[example])
    _, twins = np.unique(brood * len(group) + group, return_inverse=True)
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


def _links(subtrees: Subtrees, labels: Labels) -> Links:
    group_key = labels.group_key[labels.group[subtrees.label]]
    parent = np.repeat(np.arange(len(group_key)), np.diff(subtrees.slot_start))
    keys = group_key[parent] * 1_000_003 + group_key[subtrees.child]  # wraps around
    key, link = np.unique(keys, return_inverse=True)
    first = np.unique(parent * len(key) + link, return_index=True)[1]
    length = subtrees.slot_start[parent[first] + 1] - first
    # Equally long tails in a row make the engine's inner loop predictable.
    order = np.argsort(link[first] * len(link) + length, kind="stable")
    return Links(
        key=key,
        of_slot=link.astype(np.uint32),
        parent=np.append(parent, len(group_key)).astype(np.uint32),
        tail_start=_starts(np.bincount(2 * link[first] + (length > 1), minlength=2 * len(key))),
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
