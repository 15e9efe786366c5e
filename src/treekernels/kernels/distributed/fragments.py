"""s(n) of distributed trees: the sum of the vectors of the fragments rooted at node n.

Vectors are kept as spectra, where a circular convolution is a product bin by bin, and it is the
bins that are shuffled. So binding takes no Fourier transform. One shuffle leads to the first child
and another to the next sibling, which gives each place in a fragment its own order of bins.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from treekernels.kernels.engine.similarity import Equality
from treekernels.kernels.engine.subtrees import flatten, number_subtrees
from treekernels.trees.tree import Tree
from treekernels.utils.jit import compiled


class SubtreeDag(NamedTuple):
    """Trees with each distinct subtree once, children before parents."""

    label: np.ndarray  # by subtree
    arity: np.ndarray
    first_child: np.ndarray  # the node, whose siblings follow it
    at_node: np.ndarray  # the subtree, for nodes in the order of `flatten`
    size: np.ndarray  # by tree


class Shuffles(NamedTuple):
    """Permutations of the bins, for the step to a first child and to the next sibling."""

    down: np.ndarray
    across: np.ndarray


def dag_of(trees: Sequence[Tree], similarity: Equality) -> tuple[list[Any], SubtreeDag]:
    """The distinct labels of some trees, and their distinct subtrees."""
    nodes = similarity.placed(flatten(trees), trees)
    ids = number_subtrees(nodes.label, nodes.arity, nodes.size)
    _, first_node, at_node = np.unique(ids.subtree, return_index=True, return_inverse=True)
    by_subtree = nodes.label[first_node], nodes.arity[first_node], ids.first_child[first_node]
    return nodes.labels, SubtreeDag(*by_subtree, at_node, nodes.size)


@compiled
def partial_trees(
    dag: SubtreeDag, labels: np.ndarray, shuffles: Shuffles, weights: np.ndarray
) -> np.ndarray:
    """s(n) = v(n) (alone + down(Σ D_i)), and D_i = each s(c_i) (1 + across(Σ gap^(k-i-1) D_k)).

    This estimates PTK. `weights` is of a leaf, a parent alone, one with children, each and gap.
    """
    leaf, alone, parent, each, gap = weights
    bins = labels.shape[1]
    s = np.empty((len(dag.label), bins), np.complex64)
    total, later, bound = np.empty_like(s[0]), np.empty_like(s[0]), np.empty_like(s[0])
    for subtree in range(len(s)):
        own, v, first = s[subtree], labels[dag.label[subtree]], dag.first_child[subtree]
        if not dag.arity[subtree]:
            for k in range(bins):
                own[k] = leaf * v[k]
            continue
        last = first + dag.arity[subtree] - 1
        child = s[dag.at_node[last]]
        for k in range(bins):
            total[k] = later[k] = each * child[k]
        for node in range(last - 1, first - 1, -1):
            child = s[dag.at_node[node]]
            _shuffle(later, shuffles.across, bound)
            for k in range(bins):
                d = each * (child[k] + child[k] * bound[k])
                total[k] += d
                later[k] = d + gap * later[k]
        _shuffle(total, shuffles.down, bound)
        for k in range(bins):
            own[k] = v[k] * (alone + parent * bound[k])
    return s


@compiled
def subset_trees(
    dag: SubtreeDag, labels: np.ndarray, shuffles: Shuffles, weights: np.ndarray
) -> np.ndarray:
    """s(n) = parent v(n) down(x_1 across(x_2 ...)), and x_i = stop v(c_i) + s(c_i), or a leaf's v.

    This estimates SSTK and STK. `weights` is of a leaf, a parent, and stop.
    """
    leaf, parent, stop = weights
    zero, one, bins = np.float32(0), np.float32(1), labels.shape[1]
    s = np.empty((len(dag.label), bins), np.complex64)
    chain, bound = np.empty_like(s[0]), np.empty_like(s[0])
    for subtree in range(len(s)):
        first, arity = dag.first_child[subtree], dag.arity[subtree]
        bound[:] = 1
        for node in range(first + arity - 1, first - 1, -1):
            child = dag.at_node[node]
            v, below = labels[dag.label[child]], s[child]
            stops, goes_on = (stop, one) if dag.arity[child] else (one, zero)
            for k in range(bins):
                chain[k] = (stops * v[k] + goes_on * below[k]) * bound[k]
            _shuffle(chain, shuffles.down if node == first else shuffles.across, bound)
        own, v, weight = s[subtree], labels[dag.label[subtree]], parent if arity else leaf
        for k in range(bins):
            own[k] = weight * v[k] * bound[k]
    return s


@compiled
def _shuffle(spectrum: np.ndarray, order: np.ndarray, out: np.ndarray) -> None:
    for k in range(len(order)):
        out[k] = spectrum[order[k]]


@compiled
def sum_by_tree(dag: SubtreeDag, s: np.ndarray) -> np.ndarray:
    sums, start = np.zeros((len(dag.size), s.shape[1]), s.dtype), 0
    for tree, size in enumerate(dag.size):
        for subtree in dag.at_node[start : start + size]:
            for k in range(s.shape[1]):
                sums[tree, k] += s[subtree, k]
        start += size
    return sums
