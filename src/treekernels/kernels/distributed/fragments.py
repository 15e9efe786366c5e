"""s(n) of distributed trees: the sum of the vectors of the fragments that a node tops.

Vectors are kept as spectra, where a circular convolution is a product bin by bin, and it is the
bins that are shuffled. So binding takes no Fourier transform. One shuffle leads to the first child
and another to the next sibling, which gives each place in a fragment its own order of bins.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from treekernels.kernels.engine.similarity import Equality
from treekernels.kernels.engine.subtrees import flatten, share
from treekernels.trees.tree import Tree
from treekernels.utils.jit import compiled


class Forest(NamedTuple):
    """Trees with each distinct subtree once, children before parents."""

    label: np.ndarray  # by subtree
    arity: np.ndarray
    first_child: np.ndarray  # the node, whose siblings follow it
    at_node: np.ndarray  # the subtree, for nodes in the order of `flatten`
    size: np.ndarray  # by tree


class Shuffles(NamedTuple):
    down: np.ndarray
    across: np.ndarray


def forest_of(trees: Sequence[Tree], similarity: Equality) -> tuple[list[Any], Forest]:
    """The first result is the distinct labels."""
    nodes = similarity.placed(flatten(trees), trees)
    shared = share(nodes.label, nodes.arity, nodes.size)
    _, example, at_node = np.unique(shared.subtree, return_index=True, return_inverse=True)
    by_subtree = nodes.label[example], nodes.arity[example], shared.first_child[example]
    return nodes.labels, Forest(*by_subtree, at_node, nodes.size)


@compiled
def partial_trees(
    forest: Forest, labels: np.ndarray, shuffles: Shuffles, weights: np.ndarray
) -> np.ndarray:
    """s(n) = v(n) (alone + down(Σ D_i)), and D_i = each s(c_i) (1 + across(Σ gap^(k-i-1) D_k)).

    `weights` has those of a leaf, of a parent alone, of a parent with children, each and gap.
    """
    leaf, alone, parent, each, gap = weights
    bins = labels.shape[1]
    s = np.empty((len(forest.label), bins), np.complex64)
    total, later, bound = np.empty_like(s[0]), np.empty_like(s[0]), np.empty_like(s[0])
    for subtree in range(len(s)):
        own, v, first = s[subtree], labels[forest.label[subtree]], forest.first_child[subtree]
        if not forest.arity[subtree]:
            for k in range(bins):
                own[k] = leaf * v[k]
            continue
        last = first + forest.arity[subtree] - 1
        child = s[forest.at_node[last]]
        for k in range(bins):
            total[k] = later[k] = each * child[k]
        for node in range(last - 1, first - 1, -1):
            child = s[forest.at_node[node]]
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
    forest: Forest, labels: np.ndarray, shuffles: Shuffles, weights: np.ndarray
) -> np.ndarray:
    """s(n) = parent v(n) down(x_1 across(x_2 ...)), and x_i = stop v(c_i) + s(c_i), or a leaf's v.

    `weights` has those of a leaf, of a parent, and stop.
    """
    leaf, parent, stop = weights
    zero, one, bins = np.float32(0), np.float32(1), labels.shape[1]
    s = np.empty((len(forest.label), bins), np.complex64)
    chain, bound = np.empty_like(s[0]), np.empty_like(s[0])
    for subtree in range(len(s)):
        first, arity = forest.first_child[subtree], forest.arity[subtree]
        bound[:] = 1
        for node in range(first + arity - 1, first - 1, -1):
            child = forest.at_node[node]
            v, below = labels[forest.label[child]], s[child]
            stops, goes_on = (stop, one) if forest.arity[child] else (one, zero)
            for k in range(bins):
                chain[k] = (stops * v[k] + goes_on * below[k]) * bound[k]
            _shuffle(chain, shuffles.down if node == first else shuffles.across, bound)
        own, v, weight = s[subtree], labels[forest.label[subtree]], parent if arity else leaf
        for k in range(bins):
            own[k] = weight * v[k] * bound[k]
    return s


@compiled
def _shuffle(spectrum: np.ndarray, order: np.ndarray, out: np.ndarray) -> None:
    for k in range(len(order)):
        out[k] = spectrum[order[k]]


@compiled
def sum_over_nodes(forest: Forest, s: np.ndarray) -> np.ndarray:
    sums, start = np.zeros((len(forest.size), s.shape[1]), s.dtype), 0
    for tree, size in enumerate(forest.size):
        for subtree in forest.at_node[start : start + size]:
            for k in range(s.shape[1]):
                sums[tree, k] += s[subtree, k]
        start += size
    return sums
