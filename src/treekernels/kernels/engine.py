"""Equation 1 for all pairs of trees of two blocks.

    Δ(a, b) = μ σ(a, b) (λ² + Σ w(I, J) Π Δ(a.child[I_k], b.child[J_k]))

σ and Δ are zero between groups, so both are kept as ragged rows: a row of block A covers only
the same group in block B. The innermost loops run along such rows, and vectorise.

The jitted functions share this file because numba's cache misses a change in another one.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from treekernels.kernels.blocks import Block


class Decay(NamedTuple):
    lam: float
    mu: float
    threshold: float
    # The two formulas differ only in these.
    per_child: float  # a factor of w for each pair of children
    one_leaf: float  # Δ / (μ σ) if one node is a leaf
    two_leaves: float


class Rows(NamedTuple):
    """Row r is `values[start[r]:start[r + 1] - 1]`, from column `first[r]` on, and then a 0."""

    start: np.ndarray
    first: np.ndarray
    values: np.ndarray


@njit(cache=True, nogil=True)
def _find(sorted_keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The index of each wanted key, or -1."""
    found = np.searchsorted(sorted_keys, wanted)
    for i in range(len(wanted)):
        if found[i] == len(sorted_keys) or sorted_keys[found[i]] != wanted[i]:
            found[i] = -1
    return found


@njit(cache=True, nogil=True)
def _zero_rows(groups: np.ndarray, column_start: np.ndarray) -> Rows:
    """One row for each entry of `groups`, over that group's columns (none for -1)."""
    start = np.zeros(len(groups) + 1, np.int64)
    first = np.zeros(len(groups), np.int64)
    for row, group in enumerate(groups):
        start[row + 1] = start[row] + 1
        if group >= 0:
            first[row] = column_start[group]
            start[row + 1] += column_start[group + 1] - first[row]
    return Rows(start, first, np.zeros(start[-1]))


@njit(cache=True, nogil=True)
def _member_vectors(block: Block, match: int) -> np.ndarray:
    rows = block.member_vector[block.member_start[match] : block.member_start[match + 1]]
    vectors = np.empty((len(rows), block.vectors.shape[1]), np.float32)
    for i in range(len(rows)):
        source, target = block.vectors[rows[i]], vectors[i]
        for k in range(len(source)):
            target[k] = source[k]
    return vectors


@njit(cache=True, nogil=True)
def _sigma(a: Block, b: Block, label_groups: np.ndarray, threshold: float) -> Rows:
    """σ between the labels of two blocks, with one matrix product for each match."""
    sigma = _zero_rows(label_groups, b.label_start)
    partners = _find(b.match_offers, a.match_seeks)
    for with_vectors in (True, False):
        for match, partner in enumerate(partners):
            if partner < 0 or (a.member_vector[a.member_start[match]] >= 0) != with_vectors:
                continue
            rows = a.member_label[a.member_start[match] : a.member_start[match + 1]]
            columns = b.member_label[b.member_start[partner] : b.member_start[partner + 1]]
            if with_vectors:
                cosines = _member_vectors(a, match) @ _member_vectors(b, partner).T
            for i, row in enumerate(rows):
                offset = sigma.start[row] - sigma.first[row]
                for j in range(len(columns)):
                    value = cosines[i, j] if with_vectors else a.match_weight[match]
                    sigma.values[np.uint64(offset + columns[j])] = value * (value >= threshold)
    return sigma


@njit(cache=True, nogil=True, inline="always")
def _add_subsequences(
    total: np.ndarray,
    children: np.ndarray,
    b: Block,
    group: int,
    delta: Rows,
    decay: Decay,
    scratch: np.ndarray,
) -> None:
    """Add Σ w(I, J) Π Δ, between `children` and those of each subtree of b's group, to `total`.

    All lengths of I and J take one pass. With x the Δ of children i and j:

        S[i,j] = x (1 + P[i-1,j-1])     pairs of subsequences that end at i and j
        Q[i,j] = S[i,j] + λ Q[i,j-1]    that end at i and up to j, decayed for the gap
        P[i,j] = Q[i,j] + λ P[i-1,j]    that end up to i and up to j
    """
    layers = b.slot_start[b.layer_start[group] : b.layer_start[group + 1] + 1]
    slots = b.slot[layers[0] : layers[-1]]
    x, p, q, corner = scratch[0], scratch[1], scratch[2], scratch[3]
    lam, per_child = decay.lam, decay.per_child
    p[: len(slots)] = 0.0
    for child in children:
        row = delta.values[delta.start[child] : delta.start[child + 1]]
        first, zero = np.uint64(delta.first[child]), np.uint64(len(row) - 1)
        for k in range(len(slots)):
            # A column outside the row's group, on either side, lands on the closing 0.
            x[k] = row[min(np.uint64(slots[k]) - first, zero)]
        q[: len(total)] = 0.0
        corner[: len(total)] = 0.0
        for j in range(len(layers) - 1):
            offset = np.uint64(layers[j] - layers[0])
            for k in range(np.uint64(layers[j + 1] - layers[j])):
                s = per_child * x[offset + k] * (1.0 + corner[k])
                total[k] += s
                q[k] = s + lam * q[k]
                corner[k] = p[offset + k]
                p[offset + k] = q[k] + lam * corner[k]


@njit(cache=True, nogil=True)
def _delta(a: Block, b: Block, label_groups: np.ndarray, sigma: Rows, decay: Decay) -> Rows:
    """Δ between the distinct subtrees of two blocks."""
    delta = _zero_rows(label_groups[a.subtree_label], b.subtree_start)
    scratch = np.empty((4, len(b.slot) + len(b.subtree_label)))
    for subtree in a.bottom_up:
        label = a.subtree_label[subtree]
        group = label_groups[label]
        if group < 0:
            continue
        row = delta.values[delta.start[subtree] : delta.start[subtree + 1] - 1]
        children = a.child[a.child_start[subtree] : a.child_start[subtree + 1]]
        layer = b.layer_start[group]
        has_layers = layer < b.layer_start[group + 1]
        inner = b.slot_start[layer + 1] - b.slot_start[layer] if has_layers else 0
        if len(children):
            row[:inner] = decay.lam**2
            row[inner:] = decay.one_leaf
            _add_subsequences(row[:inner], children, b, group, delta, decay, scratch)
        else:
            row[:inner] = decay.one_leaf
            row[inner:] = decay.two_leaves
        offset = sigma.start[label] - sigma.first[label]
        labels = b.subtree_label[delta.first[subtree] :]
        for k in range(len(row)):
            row[k] *= decay.mu * sigma.values[np.uint64(offset + labels[k])]
    return delta


@njit(cache=True, nogil=True)
def tile(a: Block, b: Block, decay: Decay) -> np.ndarray:
    """The unnormalised kernel, of shape (trees of a, trees of b): Δ summed over pairs of nodes."""
    label_groups = _find(b.group_key, a.group_key)[a.label_group]
    delta = _delta(a, b, label_groups, _sigma(a, b, label_groups, decay.threshold), decay)
    kernel = np.empty((len(a.node_start) - 1, len(b.node_start) - 1))
    by_subtree = np.empty(len(b.subtree_label))
    for i in range(kernel.shape[0]):
        by_subtree[:] = 0.0
        for subtree in a.node[a.node_start[i] : a.node_start[i + 1]]:
            row = delta.values[delta.start[subtree] : delta.start[subtree + 1] - 1]
            sums = by_subtree[delta.first[subtree] :]
            for k in range(len(row)):
                sums[k] += row[k]
        for j in range(kernel.shape[1]):
            total = 0.0
            for k in range(np.uint64(b.node_start[j]), np.uint64(b.node_start[j + 1])):
                total += by_subtree[b.node[k]]
            kernel[i, j] = total
    return kernel
