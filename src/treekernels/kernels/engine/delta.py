"""Equation 1 for all pairs of trees of two blocks.

    Δ(a, b) = μ σ(a, b) (λ² + Σ w(I, J) Π Δ(a.child[I_k], b.child[J_k]))

σ and Δ are zero between groups, so both are kept as ragged rows: a row of block A covers only
the same group in block B. `bracket` is the part of the formula in the outer brackets.
"""

from typing import Any, NamedTuple

import numpy as np

from treekernels.kernels.engine.blocks import Block, Subtrees
from treekernels.utils.jit import compiled

u: Any = np.uint64  # an index that numba need not test for its sign
FEW_ROWS = 4  # up to which a product of matrices costs more, in copying, than one for each row


class Decay(NamedTuple):
    """The constants of Equation 1, and the threshold and the power on σ."""

    lam: float
    mu: float
    threshold: float
    # The two formulas differ only in these.
    per_child: float  # a factor of w for each pair of children
    one_leaf: float  # Δ / (μ σ) if one node is a leaf
    two_leaves: float
    power: int


class RaggedRows(NamedTuple):
    """A sparse matrix in which each row covers one run of columns.

    Row r has `length[r]` values from `start[r]` on, for the columns from `first[r]` on, and then
    a spare value, which in Δ is 0.
    """

    start: np.ndarray
    first: np.ndarray
    length: np.ndarray
    values: np.ndarray


@compiled
def find_sorted(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The index of each wanted key, or -1. Both arrays are sorted."""
    found, at = np.empty(len(wanted), np.int64), 0
    for index, key in enumerate(wanted):
        while at < len(keys) and keys[at] < key:
            at += 1
        found[index] = at if at < len(keys) and keys[at] == key else -1
    return found


@compiled
def _take(values: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """`values[indices]`, which takes numba long to compile."""
    taken = np.empty(len(indices), np.int64)
    for k, index in enumerate(indices):
        taken[k] = values[index]
    return taken


@compiled
def empty_rows(groups: np.ndarray, column_start: np.ndarray, dtype: type) -> RaggedRows:
    """An uninitialised row for each entry of `groups`, over that group's columns (none for -1)."""
    start = np.empty(len(groups), np.uint64)
    first, length = np.zeros(len(groups), np.uint64), np.zeros(len(groups), np.uint64)
    size = u(0)
    for row, group in enumerate(groups):
        start[row] = size
        if group >= 0:
            first[row] = column_start[group]
            length[row] = column_start[group + 1] - column_start[group]
        size += length[row] + u(1)
    return RaggedRows(start, first, length, np.empty(size, dtype))


@compiled
def _sigma(a: Block, b: Block, groups: np.ndarray, threshold: float, power: int) -> RaggedRows:
    """σ between the labels of two blocks, with 1 for the weight of equal ones."""
    start, first, length, values = empty_rows(groups, b.labels.label_start, np.float32)
    values[:] = 0
    x, y = a.matches, b.matches
    for mine in range(len(x.seeks)):
        for theirs in range(len(y.offers)):
            if x.seeks[mine] != y.offers[theirs]:
                continue
            left = x.vectors[x.composed[mine]][x.first_vector[mine] :][: x.length[mine]]
            right = y.vectors[y.composed[theirs]][y.first_vector[theirs] :][: y.length[theirs]]
            cosines, few = np.empty((len(left), len(right)), np.float32), len(left) <= FEW_ROWS
            if not few:
                np.dot(left, right.T, cosines)
            for i in range(len(left)):
                if few:
                    np.dot(right, left[i], cosines[i])
                label = x.first_label[mine] + i
                offset = start[label] - first[label] + u(y.first_label[theirs])
                for j in range(len(right)):
                    values[offset + u(j)] = cosines[i, j] if cosines[i, j] >= threshold else 0
                for _ in range(power - 1):
                    for j in range(len(right)):
                        values[offset + u(j)] *= cosines[i, j]
    for index, equal in enumerate(find_sorted(b.labels.identity, a.labels.identity)):
        if equal >= 0:
            label = a.labels.with_identity[index]
            column = b.labels.with_identity[equal]
            values[start[label] - first[label] + column] = a.labels.weight[label] >= threshold
    return RaggedRows(start, first, length, values)


@compiled
def _add_subsequences(
    bracket: np.ndarray,
    slots: tuple[int, int],
    child: np.ndarray,
    edges: np.ndarray,
    their_slots: tuple[int, int],
    b: Block,
    delta: RaggedRows,
    decay: Decay,
    p: np.ndarray,
) -> None:
    """Add Σ w(I, J) Π Δ, between the children in `slots` and those of each subtree of b's group.

    All lengths of I and J take one pass. With x the Δ of children i and j:

        S[i,j] = x (1 + P[i-1,j])       pairs of subsequences that end at i and j
        Q[i,j+1] = S[i,j] + λ Q[i,j]    that end at i and before j + 1, decayed for the gap
        P[i,j] = Q[i,j] + λ P[i-1,j]    that end up to i and before j

    Nine in ten x are zero, so child i visits only the tails of its edge type. Elsewhere P just
    decays, which is done for all of it at once: P is `scale` times `p`.
    """
    theirs, parent, tail = b.subtrees.child, b.edges.parent, b.edges.tail
    for j in range(*their_slots):
        p[j] = 0.0
    scale = 1.0
    for i in range(*slots):
        if not 1e-9 < scale < 1e9:
            for j in range(*their_slots):
                p[j] *= scale
            scale = 1.0
        if edges[i] >= 0:
            row, first, zero = delta.start[child[i]], delta.first[child[i]], delta.length[child[i]]
            read, write = decay.per_child * scale, 1 / (scale * decay.lam)
            run, starts = 2 * edges[i], b.edges.tail_start
            for k in range(u(starts[run]), u(starts[run + 1])):  # these leave P as it is
                j = u(tail[k])
                x = delta.values[row - first + theirs[j]]
                bracket[parent[j]] += x * (decay.per_child + read * p[j])
            for k in range(u(starts[run + 1]), u(starts[run + 2])):
                j = u(tail[k])
                subtree, x = parent[j], delta.values[row - first + theirs[j]]
                total = q = x * (decay.per_child + read * p[j])
                while parent[j + u(1)] == subtree:
                    j += u(1)
                    # A child of another group, on either side, reads the row's spare 0.
                    x = delta.values[row + min(theirs[j] - first, zero)]
                    s = x * (decay.per_child + read * p[j])
                    p[j] += write * q
                    q = s + decay.lam * q
                    total += s
                bracket[subtree] += total
        scale *= decay.lam


@compiled
def _delta(a: Block, b: Block, groups: np.ndarray, sigma: RaggedRows, decay: Decay) -> RaggedRows:
    """Δ between the distinct subtrees of two blocks."""
    mine, theirs = a.subtrees, b.subtrees
    delta = empty_rows(_take(groups, mine.label), theirs.subtree_start, np.float64)
    edges = _take(find_sorted(b.edges.key, a.edges.key), a.edges.of_slot)
    bracket, p = np.empty(len(theirs.label)), np.empty(len(theirs.child))
    childless = np.empty((2, len(theirs.label)))  # the bracket without Σ, for a parent and a leaf
    for k in range(len(theirs.label)):
        is_leaf = theirs.slot_start[k] == theirs.slot_start[k + 1]
        childless[0, k] = decay.one_leaf if is_leaf else decay.lam**2
        childless[1, k] = decay.two_leaves if is_leaf else decay.one_leaf

    for run in range(len(mine.twin_start) - 1):
        subtree = mine.twin[mine.twin_start[run]]
        first, length = delta.first[subtree], delta.length[subtree]
        if length:
            slots = mine.slot_start[subtree], mine.slot_start[subtree + 1]
            for k in range(first, first + length):
                bracket[k] = childless[u(slots[0] == slots[1]), k]
            their_slots = u(theirs.slot_start[first]), u(theirs.slot_start[first + length])
            _add_subsequences(bracket, slots, mine.child, edges, their_slots, b, delta, decay, p)

        for twin in range(mine.twin_start[run], mine.twin_start[run + 1]):
            row, label = delta.start[mine.twin[twin]], mine.label[mine.twin[twin]]
            at, labels = sigma.start[label], sigma.length[label]
            factor = decay.mu * a.labels.weight[label]
            # Only the last of these loops looks labels up, and so cannot be vectorised.
            if labels == 1:
                factor *= sigma.values[at]
                for k in range(length):
                    delta.values[row + k] = bracket[first + k] * factor
            else:
                for k in range(labels):
                    delta.values[row + k] = bracket[first + k] * (factor * sigma.values[at + k])
                at -= sigma.first[label]
                for k in range(labels, length):
                    similarity = sigma.values[at + theirs.label[first + k]]
                    delta.values[row + k] = bracket[first + k] * (factor * similarity)
            delta.values[row + length] = 0.0
    return delta


@compiled
def _sum_over_nodes(a: Subtrees, b: Subtrees, delta: RaggedRows) -> np.ndarray:
    """Sum Δ for each pair of trees. Four trees of a at a time share the walk through b's nodes."""
    trees = len(a.node_start) - 1
    kernel = np.empty((trees + 3, len(b.node_start) - 1))
    for top in range(0, trees, 4):
        by_subtree = np.zeros((4, len(b.label)))
        for i in range(top, min(top + 4, trees)):
            for node in range(a.node_start[i], a.node_start[i + 1]):
                subtree = a.at_node[node]
                start, first = delta.start[subtree], delta.first[subtree]
                for k in range(delta.length[subtree]):
                    by_subtree[i - top, first + k] += delta.values[start + k]
        for j in range(kernel.shape[1]):
            w = x = y = z = 0.0
            for k in range(u(b.node_start[j]), u(b.node_start[j + 1])):
                w += by_subtree[0, b.at_node[k]]
                x += by_subtree[1, b.at_node[k]]
                y += by_subtree[2, b.at_node[k]]
                z += by_subtree[3, b.at_node[k]]
            kernel[top, j], kernel[top + 1, j], kernel[top + 2, j], kernel[top + 3, j] = w, x, y, z
    return kernel[:trees]


@compiled
def scaled_kernel(
    a: Subtrees, b: Subtrees, delta: RaggedRows, a_scales: np.ndarray, b_scales: np.ndarray
) -> tuple[np.ndarray, bool]:
    """The sums of Δ times both trees' scales, and whether all are finite."""
    kernel, finite = _sum_over_nodes(a, b, delta), True
    for i in range(len(a_scales)):
        for j in range(len(b_scales)):
            kernel[i, j] = kernel[i, j] * a_scales[i] * b_scales[j]
            finite &= np.isfinite(kernel[i, j])
    return kernel, finite


@compiled
def tile(
    decay: Decay, a: Block, b: Block, a_scales: np.ndarray, b_scales: np.ndarray
) -> tuple[np.ndarray, bool]:
    """The kernel times each tree's scale, of shape (trees of a, of b), and whether it is finite."""
    # b's group for each of a's labels
    groups = _take(find_sorted(b.labels.group_key, a.labels.group_key), a.labels.group)
    delta = _delta(a, b, groups, _sigma(a, b, groups, decay.threshold, decay.power), decay)
    return scaled_kernel(a.subtrees, b.subtrees, delta, a_scales, b_scales)
