"""Equation 1 for single pairs of trees, as `paired` and the norms need it.

A tile gains by sharing subtrees among thousands of pairs. For one pair, finding them would cost
more than it saves, so each node of one tree simply meets those of its group in the other.
"""

from typing import NamedTuple

import numpy as np

from treekernels.kernels.engine.delta import Decay
from treekernels.kernels.engine.encoding import Encoded, Matching
from treekernels.kernels.engine.numbering import children_of, numbered, u
from treekernels.utils.jit import compiled, inlined, reordered


class Side(NamedTuple):
    """The first or the second trees of some pairs."""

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
    groups, group = numbered(np.concatenate([each.labels.group for each in sides]))
    prepared = []
    for each in sides:
        own, group = group[each.label], group[len(each.labels.group) :]
        children = children_of(each.arity)
        words, composed = each.matrices()
        prepared.append(Side(each.labels, words, composed, each.label, own, *children, each.start))
    pairs = [(prepared[0], prepared[-1])] + [(each, each) for each in prepared] * norms
    return [_along(a, b, len(groups.keys), decay) for a, b in pairs]


@compiled
def _along(a: Side, b: Side, groups: int, decay: Decay) -> np.ndarray:
    kernel, values = np.zeros(len(a.node_start) - 1), np.empty(4096)
    count, last = np.zeros(groups, np.int64), np.empty(groups, np.int64)
    rank, earlier, at = np.empty_like(b.label), np.empty_like(b.label), np.empty_like(a.label)
    for tree in range(len(kernel)):
        first, stop = b.node_start[tree], b.node_start[tree + 1]
        for j in range(first, stop):  # chain the nodes of each group
            group = b.group[j]
            rank[j], earlier[j], last[group] = count[group], last[group], j
            count[group] += 1
        # A node's row of Δ takes the place of its children's, after room for one row and for P.
        top = most = 2 * (stop - first)
        for i in range(a.node_start[tree + 1] - 1, a.node_start[tree] - 1, -1):
            is_leaf = a.child_start[i] == a.child_start[i + 1]
            at[i] = top if is_leaf else at[a.child[a.child_start[i + 1] - 1]]
            top = at[i] + count[a.group[i]]
            most = max(most, top)
        if most > len(values):
            values = np.empty(2 * most)
        kernel[tree] = _pair(a, b, tree, count, last, earlier, rank, at, values, decay)
        for j in range(first, stop):
            count[b.group[j]] = 0
    return kernel


@inlined
def _pair(
    a: Side,
    b: Side,
    tree: int,
    count: np.ndarray,
    last: np.ndarray,
    earlier: np.ndarray,
    rank: np.ndarray,
    at: np.ndarray,
    values: np.ndarray,
    decay: Decay,
) -> float:
    """Sum Δ over one pair's nodes. The recurrence of S, Q and P is that in `delta._add_child`."""
    total, p = 0.0, b.node_start[tree + 1] - b.node_start[tree]
    for i in range(a.node_start[tree + 1] - 1, a.node_start[tree] - 1, -1):
        mine, width, j = a.label[i], count[a.group[i]], last[a.group[i]]
        first, arity = a.child_start[i], a.child_start[i + 1] - a.child_start[i]
        for column in range(width - 1, -1, -1):
            theirs = b.child_start[j]
            their_arity, sigma = (
                b.child_start[j + 1] - theirs,
                _sigma(a, b, mine, b.label[j], decay),
            )
            if not arity or not their_arity or not sigma:
                bracket = decay.one_leaf if arity or their_arity else decay.two_leaves
            elif decay.stop >= 0:
                bracket = 1.0
                for k in range(arity):
                    c, d = a.child[first + k], b.child[theirs + k]
                    if a.group[c] != b.group[d]:
                        bracket *= decay.stop
                    elif a.child_start[c] < a.child_start[c + 1]:
                        bracket *= decay.stop + values[at[c] + rank[d]]
            else:
                bracket = decay.lam**2
                for k in range(arity):
                    c, q = a.child[first + k], 0.0
                    for m in range(their_arity):
                        d, before = b.child[theirs + m], values[p + m] if k else 0.0
                        values[p + m], q = q + decay.lam * before, decay.lam * q
                        if a.group[c] == b.group[d]:
                            s = values[at[c] + rank[d]] * decay.per_child * (1 + before)
                            bracket, q = bracket + s, q + s
            values[column], j = decay.mu * sigma * bracket, earlier[j]
        for column in range(width - 1, -1, -1):
            total += values[column]
            values[at[i] + column] = values[column]
    return total


@inlined
def _sigma(a: Side, b: Side, mine: int, theirs: int, decay: Decay) -> float:
    """σ of two labels of one group, as `sigma.py` has it for all labels of a tile."""
    x = y = -1
    for k in range(a.labels.vector.shape[1]):
        for m in range(b.labels.vector.shape[1]):
            if (
                a.labels.vector[mine, k] >= 0
                and a.labels.seeks[mine, k] == b.labels.offers[theirs, m]
            ):
                x, y = a.labels.vector[mine, k], b.labels.vector[theirs, m]
    equal = a.labels.identity[mine] == b.labels.identity[theirs]
    sigma = _dot(a.words, x >> 1, b.words, y >> 1, not equal and x >= 0 and not x & 1)
    sigma += _dot(a.composed, x >> 1, b.composed, y >> 1, not equal and x >= 0 and x & 1 == 1)
    sigma += equal * (decay.syntax_weight if a.labels.syntactic[mine] else 1.0)
    weight = sigma * (sigma >= decay.threshold)
    for _ in range(0 if equal else decay.power - 1):
        weight *= sigma
    return weight


@reordered
def _dot(x: np.ndarray, mine: int, y: np.ndarray, theirs: int, wanted: bool) -> float:
    """With an `if` round the call, numba would count references to the arrays each time."""
    total = np.float32(0)
    for k in range(u(x.shape[1] if wanted else 0)):
        total += x[u(mine), k] * y[u(theirs), k]
    return float(total)
