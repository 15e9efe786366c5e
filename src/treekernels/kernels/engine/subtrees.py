"""Finding the distinct labels and subtrees of some trees."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from treekernels.trees.tree import Tree
from treekernels.utils.jit import compiled


class Nodes(NamedTuple):
    """Tree after tree, each breadth first, so that a node's children are neighbours."""

    labels: list[Any]  # the distinct (kind, label), to which a similarity may add
    label: np.ndarray
    arity: np.ndarray
    size: np.ndarray  # by tree


def flatten(trees: Sequence[Tree]) -> Nodes:
    nodes: list[Tree] = []
    for tree in trees:
        queue = [tree]
        for node in queue:
            queue += node.children
        nodes += queue
    labels: dict[tuple[str, str], int] = defaultdict(count().__next__)
    label = np.array([labels[node.kind, node.label] for node in nodes])
    arity = np.array([len(node.children) for node in nodes])
    return Nodes(list(labels), label, arity, np.array([tree.size for tree in trees]))


def parents_first(tree: Tree) -> np.ndarray:
    """Where `flatten` puts each of `tree.nodes()`."""
    depths, stack = [], [(tree, 0)]
    while stack:
        node, depth = stack.pop()
        depths.append(depth)
        stack += [(child, depth + 1) for child in reversed(node.children)]
    return np.argsort(depths, kind="stable").argsort()


class Shared(NamedTuple):
    """By node. Children, and their brood, get lower numbers than their parent and its brood."""

    subtree: np.ndarray  # equal for equal subtrees
    brood: np.ndarray  # equal for equal sequences of children
    first_child: np.ndarray


@compiled
def share(label: np.ndarray, arity: np.ndarray, size: np.ndarray) -> Shared:
    subtree, brood, first_child = np.empty_like(label), np.empty_like(label), np.empty_like(label)
    # The numbers are states of a trie, which spells a subtree as its children and then its label.
    trie, letters = {-1: 0}, 3 * len(label)
    stop = len(label)
    for tree in range(len(size) - 1, -1, -1):
        cursor = stop
        for node in range(stop - 1, stop - 1 - size[tree], -1):
            cursor -= arity[node]
            state = 0
            for child in range(cursor, cursor + arity[node]):
                state = trie.setdefault(state * letters + len(label) + subtree[child], len(trie))
            subtree[node] = trie.setdefault(state * letters + label[node], len(trie))
            brood[node], first_child[node] = state, cursor
        stop -= size[tree]
    return Shared(subtree, brood, first_child)
