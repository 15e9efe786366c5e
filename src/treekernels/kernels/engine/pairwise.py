"""Equation 1 for single pairs of trees, as `paired` and the norms need it.

A tile gains by sharing subtrees among thousands of pairs. For one pair, finding them would cost
more than it saves, so each node of one tree simply meets those of its group in the other.
"""

from typing import NamedTuple

import numpy as np

from treekernels.kernels.engine.blocks import as_columns
from treekernels.kernels.engine.delta import Decay
from treekernels.kernels.engine.encoding import Encoded, Matching
from treekernels.kernels.engine.numbering import children_of, numbered, u
from treekernels.kernels.engine.panels import SIZES, Run, panel_of
from treekernels.kernels.engine.pieces import unscaled
from treekernels.utils.jit import compiled, reordered

PAIRS_IN_A_TILE = 64  # fewer would mean more calls of a function, and more would waste its work


class Side(NamedTuple):
    """The first or the second trees of some pairs. Unsigned indices spare numba a test."""

    labels: Matching
    words: np.ndarray  # vectors
    composed: np.ndarray
    label: np.ndarray  # by node
    group: np.ndarray  # by node, numbered from 0 over both sides
    child_start: np.ndarray
    child: np.ndarray
    node_start: np.ndarray  # by tree


def along(decay: Decay, *sides: Encoded, norms: bool = False) -> list[np.ndarray]:
    """Compare each tree of the first side with the last side's tree of the same index.

    With `norms`, each side's values against itself follow.
    """
    if any(each.compare for each in sides[0].vectors):
        both = [(sides[0], sides[-1])] + [(each, each) for each in sides] * norms
        return [_diagonal(a, b, decay) for a, b in both]
    groups, group = numbered(np.concatenate([each.labels.group for each in sides]))
    prepared = []
    for each in sides:
        own, group = group[each.label], group[len(each.labels.group) :]
        indices = each.label, own, *children_of(each.arity), each.start
        prepared.append(
            Side(each.labels, *each.matrices(), *[a.astype(np.uint32) for a in indices])
        )
    pairs = [(prepared[0], prepared[-1])] + [(each, each) for each in prepared] * norms
    return [_along(a, b, len(groups.keys), decay) for a, b in pairs]


def _diagonal(a: Encoded, b: Encoded, decay: Decay) -> np.ndarray:
    """Take the pairs from small tiles, as a σ that a function gives comes only in blocks."""
    values = np.empty(len(a.start) - 1)
    for top in range(0, len(values), PAIRS_IN_A_TILE):
        span = slice(top, min(top + PAIRS_IN_A_TILE, len(values)))
        tile = unscaled(decay, panel_of(Run(a, 0), [span], SIZES), as_columns(b.part(span)))
        values[span] = np.where(np.isfinite(tile).all(axis=1), tile.diagonal(), np.inf)
    return values


@compiled
def _along(a: Side, b: Side, groups: int, decay: Decay) -> np.ndarray:
    """Sum Δ over each pair's nodes. The recurrence of S, Q and P is that in `delta._add_child`."""
    kernel, values, one = np.zeros(len(a.node_start) - 1), np.empty(4096), u(1)
    count, last = np.zeros(groups, np.uint32), np.zeros(groups, np.uint32)
    rank, earlier, at = np.empty_like(b.label), np.empty_like(b.label), np.empty(len(a.label), u)
    for tree in range(len(kernel)):
        left, right = u(b.node_start[tree]), u(b.node_start[tree + 1])
        for j in range(left, right):  # chain b's nodes of each group
            group = b.group[j]
            rank[j], earlier[j], last[group] = count[group], last[group], j
            count[group] += 1
        # A node's row of Δ takes the place of its children's, after room for one row and for P.
        p, stop = right - left, u(a.node_start[tree + 1])
        size = stop - a.node_start[tree]
        top = most = p + p
        for back in range(size):
            i = stop - one - back
            is_leaf = a.child_start[i] == a.child_start[i + one]
            at[i] = top if is_leaf else at[a.child[a.child_start[i + one] - one]]
            top = at[i] + count[a.group[i]]
            most = max(most, top)
        if most > len(values):
            values = np.empty(2 * np.int64(most))

        total = 0.0
        for back in range(size):
            i = stop - one - back
            mine, width, j = a.label[i], u(count[a.group[i]]), u(last[a.group[i]])
            first, end = u(a.child_start[i]), u(a.child_start[i + one])
            for _ in range(width):
                theirs, their_first = b.label[j], u(b.child_start[j])
                their_arity = u(b.child_start[j + one]) - their_first
                if a.labels.identity[mine] == b.labels.identity[theirs]:
                    sigma = decay.syntax_weight if a.labels.syntactic[mine] else 1.0
                    sigma *= sigma >= decay.threshold
                else:
                    cosine = _cosine(a, b, mine, theirs)
                    sigma = cosine * (cosine >= decay.threshold)
                    for _ in range(decay.power - 1):
                        sigma *= cosine

                if first == end or not their_arity or not sigma:
                    bracket = decay.one_leaf if first < end or their_arity else decay.two_leaves
                elif decay.stop >= 0:
                    bracket = 1.0
                    for k in range(their_arity):
                        c, d = a.child[first + k], b.child[their_first + k]
                        if a.group[c] != b.group[d]:
                            bracket *= decay.stop
                        elif a.child_start[c] < a.child_start[c + one]:
                            bracket *= decay.stop + values[at[c] + rank[d]]
                else:
                    bracket = decay.lam * decay.lam
                    for k in range(first, end):
                        c, q = a.child[k], 0.0
                        for m in range(their_arity):
                            d, before = (
                                b.child[their_first + m],
                                values[p + m] if k > first else 0.0,
                            )
                            values[p + m], q = q + decay.lam * before, decay.lam * q
                            if a.group[c] == b.group[d]:
                                s = values[at[c] + rank[d]] * decay.per_child * (1 + before)
                                bracket, q = bracket + s, q + s
                values[rank[j]], j = decay.mu * sigma * bracket, u(earlier[j])
            for k in range(width):
                values[at[i] + k] = delta = values[k]
                total += delta
        kernel[tree] = total
        for j in range(left, right):
            count[b.group[j]] = 0
    return kernel


@reordered
def _cosine(a: Side, b: Side, mine: int, theirs: int) -> float:
    """The cosine of two labels, if one seeks what the other offers, and else 0.

    With an `if` round the last loops, numba would count references to the arrays at each call.
    """
    x = y = -1
    for k in range(a.labels.vector.shape[1]):
        for m in range(b.labels.vector.shape[1]):
            if (
                a.labels.seeks[mine, k] == b.labels.offers[theirs, m]
                and a.labels.vector[mine, k] >= 0
            ):
                x, y = a.labels.vector[mine, k], b.labels.vector[theirs, m]
    total, row, their_row = np.float32(0), u(x >> 1), u(y >> 1)
    for k in range(u(a.words.shape[1] if x >= 0 and not x & 1 else 0)):
        total += a.words[row, k] * b.words[their_row, k]
    for k in range(u(a.composed.shape[1] if x >= 0 and x & 1 else 0)):
        total += a.composed[row, k] * b.composed[their_row, k]
    return float(total)
