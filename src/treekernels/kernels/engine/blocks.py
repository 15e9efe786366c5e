"""A forest as the rows of a tile, and as its columns.

The rows are walked node by node. Each step works on all of the columns' subtrees of one group at
once, so those lie side by side. The indices of the inner loops are unsigned, which spares numba a
test for negative ones.
"""

from typing import NamedTuple

import numpy as np

from treekernels.kernels.engine.encoding import Encoded
from treekernels.kernels.engine.numbering import Index, Steps, numbered, runs_of, steps_of
from treekernels.kernels.engine.similarity import Compare
from treekernels.utils.jit import compiled


class Matches(NamedTuple):
    """For each key of a `Match`, the labels that seek it or that offer it, with their vectors."""

    start: np.ndarray  # by key
    label: np.ndarray
    vector: np.ndarray  # as in `Matching`
    vectors: tuple[np.ndarray, ...]


class Program(NamedTuple):
    """`Steps` with a place in memory for each result. Places that fall free are reused."""

    target: np.ndarray
    before: np.ndarray  # -1 for the empty list
    child: np.ndarray  # -1 to close the list
    operand: np.ndarray  # the label that closes the list, or else the child's edge type
    goes_on: np.ndarray  # whether any step adds to the list that this one makes
    at_node: np.ndarray  # the step that makes each node's subtree
    node_start: np.ndarray  # by tree
    edge_keys: np.ndarray  # an edge type is a parent's group and its child's; only equal ones match
    places: np.ndarray  # twice each one's group, and 1 more if it is for lists


class Rows(NamedTuple):
    """The labels of a tile's rows, as σ needs them."""

    identity: np.ndarray  # by label
    syntactic: np.ndarray
    group: np.ndarray
    labels_from: np.ndarray  # by tree: it and the later ones have only the first so many labels
    group_keys: np.ndarray
    sought: np.ndarray
    matches: Matches
    compare: list[Compare | None]  # for each of `matches.vectors`


class Subtrees(NamedTuple):
    """The distinct subtrees, by group. A group starts with one for each of its labels, in order."""

    label: np.ndarray  # counted from the group's first
    slot_start: np.ndarray  # a slot is the place of one child, from the last to the first
    child: np.ndarray  # by slot
    parent: np.ndarray  # by slot, and then a number that no subtree has
    # Three runs for each edge type. The first two have each parent's first slot of the type: those
    # that are its last slot, and the others. The third has the further slots.
    edge_start: np.ndarray
    edge_slot: np.ndarray
    node_start: np.ndarray  # by tree
    at_node: np.ndarray  # the subtree at each node


class Columns(NamedTuple):
    """A forest as the columns of a tile: its distinct subtrees, side by side in groups."""

    identities: Index
    column: np.ndarray  # by label, its place in its group
    groups: Index
    label_start: np.ndarray  # by group
    subtree_start: np.ndarray
    edges: Index
    offered: Index
    matches: Matches
    subtrees: Subtrees


def as_rows(trees: Encoded) -> Rows:
    labels = trees.labels
    groups, group = numbered(labels.group)
    sought, matches = _matches(labels.seeks, labels.vector, trees.matrices())
    highest = np.maximum.reduceat(trees.label, trees.start[:-1])
    labels_from = np.maximum.accumulate(highest[::-1])[::-1] + 1
    by_label = labels.identity, labels.syntactic, group
    compare = [each.compare for each in trees.vectors]
    return Rows(*by_label, labels_from, groups.keys, sought.keys, matches, compare)


def as_program(trees: Encoded, rows: Rows, span: slice) -> Program:
    """Make the program that builds the subtrees of some of the rows' trees."""
    start = trees.start[span.start : span.stop + 1]
    nodes = slice(start[0], start[-1])
    steps = steps_of(trees.label[nodes], rows.group, trees.arity[nodes])
    kind, lists, keys = _kinds(steps, rows.group, trees.labels.group)
    places, place, goes_on = _placed(steps, kind, 2 * len(rows.group_keys))
    edges, steps.label[lists] = numbered(keys)
    by_step = place[:-1], place[steps.before], place[steps.child], steps.label, goes_on
    return Program(*by_step, steps.at_node, start - start[0], edges.keys, places)


@compiled
def _kinds(steps: Steps, group: np.ndarray, group_key: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each step's kind of place, the steps that add a child, and their edge types."""
    kind, lists, keys = np.empty((3, len(steps.label)), np.int64)
    found = 0
    for step, label in enumerate(steps.label):
        kind[step] = 2 * group[label] + (steps.child[step] >= 0)
        if steps.child[step] >= 0:
            lists[found] = step
            keys[found] = (group_key[label] << 32) + group_key[steps.label[steps.child[step]]]
            found += 1
    return kind, lists[:found], keys[:found]


@compiled
def _placed(
    steps: Steps, kind: np.ndarray, kinds: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Allot a place to each step's result, as a compiler allots registers.

    Returns each place's kind; each step's place, and then -1; and whether each list goes on.
    """
    before, child, _, at_node = steps
    uses, goes_on = np.zeros(len(kind) + 1, np.int64), np.zeros(len(kind) + 1, np.bool_)
    for step in range(len(kind)):
        uses[before[step]] += 1
        uses[child[step]] += 1
        goes_on[before[step]] |= child[step] >= 0
    for step in at_node:
        uses[step] += 1
    place, of_place, count = np.full(len(kind) + 1, -1), np.empty_like(kind), 0
    # The free places of each kind form a linked list.
    free, next_free = np.full(kinds, -1), np.empty_like(kind)
    step = 0
    for subtree in at_node[::-1]:
        for _ in range(max(subtree + 1 - step, 0) + 1):
            used = (before[step], child[step]) if step <= subtree else (subtree, -1)
            for done in used:
                uses[done] -= 1
                if done >= 0 and not uses[done]:
                    next_free[place[done]], free[kind[done]] = free[kind[done]], place[done]
            if step <= subtree:
                if free[kind[step]] < 0:
                    free[kind[step]], of_place[count], next_free[count] = count, kind[step], -1
                    count += 1
                place[step] = free[kind[step]]
                free[kind[step]] = next_free[place[step]]
                step += 1
    return of_place[:count], place, goes_on


def as_columns(trees: Encoded) -> Columns:
    labels = trees.labels
    groups, group = numbered(labels.group)
    label_start, by_group = runs_of(group, len(groups.keys))
    steps = steps_of(trees.label, group, trees.arity)
    column, subtree_start, step, number = _subtrees(steps, group, label_start, by_group)
    label, slot_start, child, parent, at_node, keys = _slots(
        steps, step, number, column, labels.group
    )
    edges, edge = numbered(keys)
    run, later = _edge_runs(edge, slot_start)
    # Equally long walks in a row make the engine's inner loop predictable.
    by_length = runs_of(later, len(later)).item
    edge_start, by_edge = runs_of(run[by_length], 3 * len(edges.keys))
    narrow = [each.astype(np.uint32) for each in (edge_start, by_length[by_edge], trees.start)]
    subtrees = Subtrees(label, slot_start, child, parent, *narrow, at_node)  # type: ignore[call-arg]
    offered, matches = _matches(labels.offers, labels.vector, trees.matrices())
    return Columns(
        *(numbered(labels.identity)[0], column, groups, label_start, subtree_start, edges),
        *(offered, _with_own_vectors(matches), subtrees),
    )


@compiled
def _subtrees(
    steps: Steps, group: np.ndarray, label_start: np.ndarray, by_group: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Order the distinct subtrees as `Subtrees` has them.

    Returns each label's place in its group, each group's first subtree, each subtree's step, and
    each step's subtree.
    """
    column, start = np.empty_like(group), np.zeros(len(label_start), np.int64)
    for rank, label in enumerate(by_group):
        column[label] = rank - label_start[group[label]]
    for step, label in enumerate(steps.label):
        start[group[label] + 1] += steps.child[step] < 0
    free = np.empty_like(start)  # after the subtrees that lead the group
    for own in range(len(start) - 1):
        start[own + 1] += start[own]
        free[own] = start[own] + label_start[own + 1] - label_start[own]
    step_of, number = np.full(start[-1], -1), np.empty_like(steps.label)
    for step, label in enumerate(steps.label):
        if steps.child[step] < 0:
            at = start[group[label]] + column[label]
            if step_of[at] >= 0:
                at = free[group[label]]
                free[group[label]] += 1
            step_of[at], number[step] = step, at
    return column, start, step_of, number


@compiled
def _slots(
    steps: Steps, step_of: np.ndarray, number: np.ndarray, column: np.ndarray, group_key: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Return `label`, `slot_start`, `child`, `parent` and `at_node`, and each slot's edge type."""
    label, slot_start = np.empty(len(step_of), np.uint32), np.zeros(len(step_of) + 1, np.uint32)
    child, parent, at_node = np.empty((3, len(steps.at_node)), np.uint32)
    keys, slots = np.empty_like(steps.at_node), 0
    for subtree, closing in enumerate(step_of):
        step = steps.before[closing]
        while step >= 0:
            step, slots = steps.before[step], slots + 1
        label[subtree], slot_start[subtree + 1] = column[steps.label[closing]], slots
        step, slot, own = steps.before[closing], slots, group_key[steps.label[closing]] << 32
        while step >= 0:
            slot -= 1
            child[slot], parent[slot] = number[steps.child[step]], subtree
            keys[slot], step = own + group_key[steps.label[steps.child[step]]], steps.before[step]
    parent[slots] = len(step_of)
    for node, step in enumerate(steps.at_node):
        at_node[node] = number[step]
    return label, slot_start, child[:slots], parent[: slots + 1], at_node, keys[:slots]


@compiled
def _edge_runs(edge: np.ndarray, slot_start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Assign each slot to one of its edge type's three runs, and count its parent's later slots."""
    run, later, seen_in = np.empty_like(edge), np.empty_like(edge), np.full(len(edge), -1)
    for parent in range(len(slot_start) - 1):
        for slot in range(slot_start[parent], slot_start[parent + 1]):
            own, later[slot] = edge[slot], slot_start[parent + 1] - 1 - slot
            run[slot] = 3 * own + (2 if seen_in[own] == parent else later[slot] > 0)
            seen_in[own] = parent
    return run, later


def _matches(
    keys: np.ndarray, vector: np.ndarray, vectors: tuple[np.ndarray, ...]
) -> tuple[Index, Matches]:
    listed = np.flatnonzero(vector >= 0)
    index, number = numbered(keys.take(listed))
    start, order = runs_of(number, len(index.keys))
    listed = listed[order]
    return index, Matches(start, listed // max(vector.shape[1], 1), vector.take(listed), vectors)


def _with_own_vectors(matches: Matches) -> Matches:
    """Copy the vectors that a block uses, so that keeping it does not keep the whole panel's.

    Those of one match then lie side by side, so that a product needs no copy.
    """
    vector, vectors = matches.vector.copy(), list(matches.vectors)
    for kind, whole in enumerate(vectors if len(vector) else ()):
        own = np.flatnonzero(matches.vector & 1 == kind)
        (rows, _), row = numbered(vector[own] >> 1)
        vector[own], vectors[kind] = 2 * row + kind, whole.take(rows, axis=0)
    return matches._replace(vector=vector, vectors=tuple(vectors))
