"""Finding the distinct labels and subtrees of some trees."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from treekernels.trees.tree import Tree
from treekernels.utils.jit import compiled


class Nodes(NamedTuple):
    """The nodes of some trees as arrays. Each tree is breadth first, so siblings are adjacent."""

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


def preorder_positions(tree: Tree) -> np.ndarray:
    """The index that `flatten` gives to each of `tree.nodes()`."""
    depths, stack = [], [(tree, 0)]
    while stack:
        node, depth = stack.pop()
        depths.append(depth)
        stack += [(child, depth + 1) for child in reversed(node.children)]
    return np.argsort(depths, kind="stable").argsort()


class SubtreeIds(NamedTuple):
    """Numbers for each node. A child's are lower than its parent's."""

    subtree: np.ndarray  # equal for equal subtrees
    child_list: np.ndarray  # equal for equal sequences of children
    first_child: np.ndarray


@compiled
def number_subtrees(label: np.ndarray, arity: np.ndarray, size: np.ndarray) -> SubtreeIds:
    """Give equal subtrees the same number (hash consing), from the arrays of `Nodes`."""
    subtree, child_list = np.empty_like(label), np.empty_like(label)
    first_child = np.empty_like(label)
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
            child_list[node], first_child[node] = state, cursor
        stop -= size[tree]
    return SubtreeIds(subtree, child_list, first_child)
