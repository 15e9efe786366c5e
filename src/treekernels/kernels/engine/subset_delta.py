"""The subset tree and subtree kernels for all pairs of trees of two blocks.

    Δ(a, b) = λ Π (stop + Δ(a.child[k], b.child[k])), if the productions of a and b are equal

A production takes the place of delta.py's label and group, so Δ has the same ragged rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treekernels.kernels.engine.blocks import Subtrees, distinct_subtrees
from treekernels.kernels.engine.delta import RaggedRows, empty_rows, find_sorted, scaled_kernel, u
from treekernels.kernels.engine.subtrees import flatten, number_subtrees
from treekernels.trees.tree import Tree
from treekernels.utils.jit import compiled


class ProductionBlock(NamedTuple):
    """The input of SSTK and STK for one side of a tile."""

    productions: np.ndarray  # their hashes, sorted
    subtrees: Subtrees


class SubsetDecay(NamedTuple):
    lam: float
    stop: float  # 1 if a fragment may stop at any node, and 0 if it goes down to the leaves
    leaves: float  # Δ of two equal leaves


def encode(trees: Sequence[Tree]) -> ProductionBlock:
    nodes = flatten(trees)
    labels = np.array(list(map(hash, nodes.labels)), np.int64).view(np.uint64)[nodes.label]
    first_child = number_subtrees(nodes.label, nodes.arity, nodes.size).first_child
    keys = _productions(labels, nodes.arity, first_child).view(np.int64)
    productions, number = np.unique(keys, return_inverse=True)
    groups = np.arange(len(productions))
    subtrees = distinct_subtrees(number.astype(np.uint32), nodes.arity, nodes.size, groups)
    return ProductionBlock(productions, subtrees)


def tile(
    decay: SubsetDecay,
    a: ProductionBlock,
    b: ProductionBlock,
    a_scales: np.ndarray,
    b_scales: np.ndarray,
) -> tuple[np.ndarray, bool]:
    """The kernel times each tree's scale, and whether it is finite."""
    theirs = find_sorted(b.productions, a.productions)[a.subtrees.label]
    delta = empty_rows(theirs, b.subtrees.subtree_start, np.float64)
    _fill(delta, a.subtrees, b.subtrees, decay)
    return scaled_kernel(a.subtrees, b.subtrees, delta, a_scales, b_scales)


@compiled
def _productions(labels: np.ndarray, arity: np.ndarray, first_child: np.ndarray) -> np.ndarray:
    """A hash of each node's label and its children's, from the labels' own."""
    keys = labels.copy()
    for node in range(len(keys)):
        for child in range(first_child[node], first_child[node] + arity[node]):
            mixed = keys[node] * u(0x9E3779B97F4A7C15)
            keys[node] = (mixed ^ (mixed >> u(29))) * u(0xBF58476D1CE4E5B9) + labels[child]
    return keys


@compiled
def _fill(delta: RaggedRows, a: Subtrees, b: Subtrees, decay: SubsetDecay) -> None:
    values = delta.values
    for subtree in a.twin:  # from the leaves up
        row, length = delta.start[subtree], delta.length[subtree]
        slot, arity = u(a.slot_start[subtree]), u(a.slot_start[subtree + 1] - a.slot_start[subtree])
        values[row : row + length] = decay.lam if arity else decay.leaves
        values[row + length] = 0.0
        their_slot = u(b.slot_start[delta.first[subtree]])
        for place in range(arity):
            child = a.child[slot + place]
            start, first, zero = delta.start[child], delta.first[child], delta.length[child]
            is_leaf = a.slot_start[child] == a.slot_start[child + 1]
            for k in range(length):
                # A child of another production, on either side, reads the row's spare 0.
                column = min(b.child[their_slot + k * arity + place] - first, zero)
                if not is_leaf:
                    values[row + k] *= decay.stop + values[start + column]
                elif column == zero:
                    values[row + k] *= decay.stop
