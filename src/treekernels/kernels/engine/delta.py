"""The paper's Equation 1, computed for all pairs of trees of a tile.

    Δ(a, b) = μ σ(a, b) (λ² + Σ w(I, J) Π Δ(a.child[I_k], b.child[J_k]))

σ and Δ are zero between groups, so a subtree a has a row of Δ over the columns' subtrees of its
group alone. `bracket` is the part of the formula in the outer brackets. It grows child by child,
and parents whose last children are equal share the work on those.

SSTK and STK match whole productions, and their bracket is Π (stop + Δ(a.child[k], b.child[k])).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from treekernels.kernels.engine.blocks import Columns, Program, Subtrees
from treekernels.kernels.engine.numbering import find, u
from treekernels.kernels.engine.sigma import Sigma
from treekernels.utils.jit import compiled, inlined

LANES = 4  # rows whose sums over the columns' nodes are taken together
BAND = 32  # rows that are written together, so that their mirror image fills whole cache lines


class Decay(NamedTuple):
    """The constants of Equation 1, and the settings of σ that leave the cosines as they are."""

    lam: float
    mu: float
    threshold: float
    # The two formulas differ only in these.
    per_child: float  # a factor of w for each pair of children
    one_leaf: float  # Δ / (μ σ) if one node is a leaf
    two_leaves: float
    power: int = 1
    syntax_weight: float = 1.0
    stop: float = -1.0  # with productions: 1 if a fragment may stop at any node, and else 0


class Places(NamedTuple):
    """Where the steps' results lie in one array of values.

    Place r has `length[r]` values from `start[r]` on, for the subtrees from `first[r]` on. In a
    row of Δ a 0 follows. A list's bracket is followed by one number, and by P for each slot.
    """

    start: np.ndarray
    first: np.ndarray
    length: np.ndarray
    labels: np.ndarray  # how many the group has


class Window(NamedTuple):
    """Where a tile goes in a matrix. Of its flat values in 32 and in 64 bits, one is empty."""

    narrow: np.ndarray
    wide: np.ndarray
    width: int
    top: int  # the row of the tile's first, and its first column
    left: int
    symmetric: bool  # then the tile is on or below the diagonal, and is written above it too

    @classmethod
    def of(cls, matrix: np.ndarray, top: int = 0, left: int = 0, symmetric: bool = False) -> Window:
        narrow, wide = (
            matrix.reshape(-1) if matrix.dtype == each else np.empty(0, each)
            for each in (np.float32, np.float64)
        )
        return cls(narrow, wide, matrix.shape[1], int(top), int(left), symmetric)


def compute_tile(
    decay: Decay,
    a: Program,
    syntactic: np.ndarray,
    b: Columns,
    sigma: Sigma,
    scales: tuple[np.ndarray, np.ndarray],
    window: Window,
) -> tuple[int, int]:
    """Write the kernel of a's last trees with all of b's, times both trees' scales.

    `syntactic` is by a's label. Returns the row and the column of a value that is too large for
    64 bits, at which the work ends, or else -1 twice.
    """
    subtrees, edges = b.subtrees, find(b.edges, a.edge_keys)
    places, size = _places(
        a.places, sigma.groups, b.subtree_start, b.label_start, subtrees.slot_start
    )
    values = np.empty(size)  # numpy asks for huge pages, which are quicker to get
    _start(values, places, subtrees, decay)
    return _run(a, syntactic, subtrees, edges, sigma, places, values, decay, *scales, window)


@compiled
def _places(
    kinds: np.ndarray,
    groups: np.ndarray,
    subtree_start: np.ndarray,
    label_start: np.ndarray,
    slot_start: np.ndarray,
) -> tuple[Places, int]:
    """Lay out the places in one array, after the empty list's values, and return its size too."""
    start, first, length, labels = np.zeros((4, len(kinds)), np.uint64)
    size = 2 * subtree_start[-1] + slot_start[-1]
    for place, kind in enumerate(kinds):
        start[place], group = size, groups[kind // 2]
        if group >= 0:
            left, right = subtree_start[group], subtree_start[group + 1]
            first[place], length[place] = left, right - left
            labels[place] = label_start[group + 1] - label_start[group]
            size += right - left + kind % 2 * np.int64(slot_start[right] - slot_start[left])
        size += 1
    return Places(start, first, length, labels), size


@compiled
def _start(values: np.ndarray, places: Places, b: Subtrees, decay: Decay) -> None:
    """Fill in the empty list's bracket in a parent and in a leaf, its P, and each row's 0."""
    subtrees = len(b.label)
    for k in range(subtrees):
        is_leaf = b.slot_start[k] == b.slot_start[k + 1]
        values[k] = decay.one_leaf if is_leaf else decay.lam**2
        values[subtrees + k] = decay.two_leaves if is_leaf else decay.one_leaf
    for j in range(len(b.child)):
        values[2 * subtrees + j] = 0.0
    for place in range(len(places.start)):
        values[places.start[place] + places.length[place]] = 0.0


@compiled
def _run(
    a: Program,
    syntactic: np.ndarray,
    b: Subtrees,
    edges: np.ndarray,
    sigma: Sigma,
    places: Places,
    values: np.ndarray,
    decay: Decay,
    a_scales: np.ndarray,
    b_scales: np.ndarray,
    window: Window,
) -> tuple[int, int]:
    """Take a's steps from its last tree on, and sum Δ over the nodes for each row of the tile."""
    (start, first, length, labels), (sigma_start, cosines, _), label = places, sigma, b.label
    step, subtrees, first_tree = u(0), u(len(label)), len(a.node_start) - 1 - len(a_scales)
    sums, band = np.zeros((LANES, len(label))), np.empty((len(b_scales), BAND))
    for row in range(len(a_scales) - 1, -1, -1):
        tree, lane = first_tree + row, u(row % LANES)
        for node in range(a.node_start[tree + 1] - 1, a.node_start[tree] - 1, -1):
            made_by = u(a.at_node[u(node)])
            while step <= made_by:
                target, before, child = u(a.target[step]), a.before[step], a.child[step]
                if length[target]:
                    at, left, width = start[target], first[target], length[target]
                    empty = left + subtrees * u(child < 0)
                    source = start[u(before)] if before >= 0 else empty
                    operand = u(a.operand[step])
                    if child < 0:
                        factor = decay.mu * (decay.syntax_weight if syntactic[operand] else 1.0)
                        span = at, source, left, width, labels[target]
                        _close(values, span, factor, cosines, u(sigma_start[operand]), label)
                    else:
                        for k in range(width if source != at else u(0)):
                            values[at + k] = values[source + k]
                        below = start[u(child)], first[u(child)], length[u(child)]
                        span = at, source, left, width, u(before < 0)
                        if decay.stop >= 0:
                            _multiply_child(values, span, below, b, decay.stop)
                        else:
                            edge, goes_on = edges[operand], a.goes_on[step]
                            _add_child(values, span, below, edge, goes_on, b, decay)
                step += u(1)
            own = u(a.target[made_by])
            at, left = start[own], first[own]
            for k in range(length[own]):
                sums[lane, left + k] += values[at + k]
        if not lane:
            _sum_over_nodes(sums, b, band, row % BAND)
        if not row % BAND:
            i, j = _write(band, a_scales[row : row + BAND], b_scales, window, window.top + row)
            if i >= 0:
                return row + i, j
    return -1, -1


@inlined
def _close(
    values: np.ndarray,
    span: tuple[int, ...],
    factor: float,
    sigma: np.ndarray,
    at: int,
    label: np.ndarray,
) -> None:
    """Finish a subtree's row: Δ = μ σ bracket. Only the last loop cannot be vectorised.

    With an `if` round the loops, numba would count references to the arrays at each call.
    """
    row, bracket, first, length, labels = span
    weight = factor * sigma[at]
    for k in range(length if labels == 1 else u(0)):
        values[row + k] = values[bracket + k] * weight
    for k in range(u(0) if labels == 1 else labels):
        values[row + k] = values[bracket + k] * (factor * sigma[at + k])
    for k in range(length if labels == 1 else labels, length):
        values[row + k] = values[bracket + k] * (factor * sigma[at + label[first + k]])


@inlined
def _add_child(
    values: np.ndarray,
    span: tuple[int, ...],
    below: tuple[int, ...],
    edge: int,
    goes_on: bool,
    b: Subtrees,
    decay: Decay,
) -> None:
    """Add to the bracket those w(I, J) Π Δ in which I ends at a list's new child i.

    All lengths of I and J take one pass. With x the Δ of the children i and j:

        S[i,j] = x (1 + P[i-1,j])       pairs of subsequences that end at i and j
        Q[i,j+1] = S[i,j] + λ Q[i,j]    that end at i and before j + 1, decayed for the gap
        P[i,j] = Q[i,j] + λ P[i-1,j]    that end up to i and before j

    Nine in ten x are zero, so i visits only the parents that have its edge type. Elsewhere P just
    decays, which is done for all of it at once: P is `scale` times what is stored.
    """
    (at, source, first, length, is_first), (row, their_first, zero) = span, below
    slot, bracket = u(b.slot_start[first]), at - first
    p = u(2 * len(b.label)) if is_first else source + length + u(1) - slot
    scale = 1.0 if is_first else values[source + length]
    if goes_on:
        if source != at or not 1e-9 < scale < 1e9:
            own = at + length + u(1) - slot
            for j in range(slot, u(b.slot_start[first + length])):
                values[own + j] = values[p + j] * scale
            p, scale = own, 1.0
        values[at + length] = scale * decay.lam
    if edge >= 0:
        run, read, write = u(3 * edge), decay.per_child * scale, 1 / (scale * decay.lam)
        walked = u(b.edge_start[run + u(1 if goes_on else 3)])
        for k in range(u(b.edge_start[run]), walked):  # these leave P as it is
            j = u(b.edge_slot[k])
            x = values[row - their_first + b.child[j]]
            values[bracket + b.parent[j]] += x * (decay.per_child + read * values[p + j])
        for k in range(walked, u(b.edge_start[run + u(2)])):
            j = u(b.edge_slot[k])
            subtree, x = b.parent[j], values[row - their_first + b.child[j]]
            total = q = x * (decay.per_child + read * values[p + j])
            while b.parent[j + u(1)] == subtree:
                j += u(1)
                # A child of another group, on either side, reads the 0 after the row.
                x = values[row + min(b.child[j] - their_first, zero)]
                s = x * (decay.per_child + read * values[p + j])
                values[p + j] += write * q
                q = s + decay.lam * q
                total += s
            values[bracket + subtree] += total


@inlined
def _multiply_child(
    values: np.ndarray, span: tuple[int, ...], below: tuple[int, ...], b: Subtrees, stop: float
) -> None:
    """Multiply the bracket by stop + Δ of the new child. The number after it counts children."""
    (at, source, first, length, is_first), (row, their_first, zero) = span, below
    count = u(0) if is_first else u(values[source + length])
    values[at + length] = count + u(1)
    is_leaf = b.slot_start[their_first] == b.slot_start[their_first + u(1)]
    for k in range(length):
        # A child of another production, on either side, reads the 0 after the row.
        column = min(b.child[b.slot_start[first + k] + count] - their_first, zero)
        if column == zero or not is_leaf:
            values[at + k] *= stop + values[row + column]


@compiled
def _sum_over_nodes(sums: np.ndarray, b: Subtrees, band: np.ndarray, at: int) -> None:
    """Add up Δ over the nodes of each of b's trees, for four of a's at once, and clear `sums`."""
    for j in range(len(band)):
        w = x = y = z = 0.0
        for k in range(u(b.node_start[j]), u(b.node_start[j + 1])):
            w += sums[0, b.at_node[k]]
            x += sums[1, b.at_node[k]]
            y += sums[2, b.at_node[k]]
            z += sums[3, b.at_node[k]]
        band[j, at], band[j, at + 1], band[j, at + 2], band[j, at + 3] = w, x, y, z
    for i in range(LANES):
        for k in range(sums.shape[1]):
            sums[i, k] = 0.0


@compiled
def _write(
    band: np.ndarray, a_scales: np.ndarray, b_scales: np.ndarray, window: Window, top: int
) -> tuple[int, int]:
    """Scale and write a band, whose columns are the tile's rows, unless a value is not finite."""
    for j in range(len(b_scales)):
        finite = True
        for i in range(u(len(a_scales))):
            band[j, i] = band[j, i] * a_scales[i] * b_scales[j]
            finite &= abs(band[j, i]) < np.inf
        for i in range(0 if finite else len(a_scales)):
            if not abs(band[j, i]) < np.inf:
                return i, j
    if len(window.wide):
        _copy(band, len(a_scales), window.wide, window, top)
    else:
        _copy(band, len(a_scales), window.narrow, window, top)
    return -1, -1


@inlined
def _copy(band: np.ndarray, height: int, matrix: np.ndarray, window: Window, top: int) -> None:
    width, left, columns = window.width, window.left, len(band)
    for i in range(height):
        at = u((top + i) * width + left)
        for j in range(u(min(columns, top + i + 1 - left) if window.symmetric else columns)):
            matrix[at + j] = band[j, u(i)]
    for j in range(columns if window.symmetric else 0):
        at = u((left + j) * width + top)
        for i in range(u(min(max(left + j - top, 0), height)), u(height)):
            matrix[at + i] = band[u(j), i]
