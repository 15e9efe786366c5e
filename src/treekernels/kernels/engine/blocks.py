"""A forest as the rows of a tile, and as its columns.

The rows are walked node by node. Each step works on all of the columns' subtrees of one group at
once, so those lie side by side. The indices of the inner loops are unsigned, which spares numba a
test for negative ones.
"""

from typing import NamedTuple

import numpy as np

from treekernels.kernels.engine.forest import Forest
from treekernels.kernels.engine.nodes import Index, numbered, one_of_each, runs_of, starts, steps_of
from treekernels.utils.jit import compiled

REACH = 16_384  # nodes for which a step's result waits to be used again; it bounds the memory


class Matches(NamedTuple):
    """For each key of a `Match`, the labels that seek it or that offer it, with their vectors."""

    start: np.ndarray  # by key
    label: np.ndarray
    vector: np.ndarray  # as in `Labels`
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


class Rows(NamedTuple):
    """A forest as the rows of a tile: a program that builds its subtrees."""

    identity: np.ndarray  # by label
    syntactic: np.ndarray
    group: np.ndarray
    last_node: np.ndarray
    group_keys: np.ndarray
    edge_keys: np.ndarray  # an edge type is a parent's group and its child's; only equal ones match
    sought: np.ndarray
    matches: Matches
    places: np.ndarray  # twice each one's group, and 1 more if it is for lists
    program: Program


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


def as_rows(forest: Forest) -> Rows:
    labels = forest.labels
    groups, group = numbered(labels.group)
    steps = steps_of(forest.label, group, forest.arity, forest.size, 0 if forest.apart else REACH)
    operand, lists = forest.label[steps.node], np.flatnonzero(steps.child >= 0)
    kind, key = 2 * group[operand], labels.group[operand]
    kind[lists] += 1
    edges, operand[lists] = numbered(_edge_keys(key[lists], key[steps.child[lists]]))
    places, place, goes_on = _placed(steps.before, steps.child, steps.at_node, kind)
    sought, matches = _matches(forest, labels.seeks)
    program = Program(
        *(place[:-1], place[steps.before], place[steps.child], operand, goes_on),
        *(steps.at_node, starts(forest.size)),
    )
    last_node = one_of_each(forest.label, len(group))
    keys = groups.keys, edges.keys, sought.keys
    by_label = labels.identity, labels.syntactic, group, last_node
    return Rows(*by_label, *keys, matches, places, program)


@compiled
def _placed(
    before: np.ndarray, child: np.ndarray, at_node: np.ndarray, kind: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Allot a place to each step's result, as a compiler allots registers.

    Returns each place's kind; each step's place, and then -1; and whether each list goes on.
    """
    uses, goes_on = np.zeros(len(kind) + 1, np.int64), np.zeros(len(kind) + 1, np.bool_)
    for step in range(len(kind)):
        uses[before[step]] += 1
        uses[child[step]] += 1
        goes_on[before[step]] |= child[step] >= 0
    for step in at_node:
        uses[step] += 1
    place, kinds, count = np.full(len(kind) + 1, -1), np.empty_like(kind), 0
    # The free places of each kind form a linked list.
    free, next_free = np.full(kind.max() + 1, -1), np.empty_like(kind)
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
                    free[kind[step]], kinds[count], next_free[count] = count, kind[step], -1
                    count += 1
                place[step] = free[kind[step]]
                free[kind[step]] = next_free[place[step]]
                step += 1
    return kinds[:count], place, goes_on


def as_columns(forest: Forest) -> Columns:
    labels, nodes = forest.labels, len(forest.label)
    groups, group = numbered(labels.group)
    label_start, by_group = runs_of(group, len(groups.keys))
    column = _ranks(by_group) - label_start[group]
    steps = steps_of(forest.label, group, forest.arity, forest.size, 0 if forest.apart else nodes)

    step = np.flatnonzero(steps.child < 0)
    label = forest.label[steps.node[step]]
    leading = one_of_each(label, len(group))[by_group]
    repeats = np.ones(len(step), bool)
    repeats[leading] = False
    order = np.concatenate([leading, np.flatnonzero(repeats)])
    subtree_start, sorting = runs_of(group[label[order]], len(groups.keys))
    step, label = step[order := order[sorting]], label[order]
    at_node = one_of_each(step, len(steps.child))[steps.at_node]

    arity = forest.arity[node := steps.node[step]]
    slot_start, parent = starts(arity), np.repeat(np.arange(len(step)), arity)
    later = slot_start[parent + 1] - 1 - np.arange(len(parent))  # slots of the same parent
    child = at_node[steps.first_child[node][parent] + later]
    key = labels.group[label]
    edges, edge = numbered(_edge_keys(key[parent], key[child]))
    # Equally long walks in a row make the engine's inner loop predictable.
    by_length = runs_of(later, arity.max()).item
    by_edge = runs_of(_edge_runs(edge, parent, later)[by_length], 3 * len(edges.keys))
    subtrees = (
        *(column[label], slot_start, child, np.append(parent, len(step))),
        *(by_edge.start, by_length[by_edge.item], starts(forest.size), at_node),
    )
    return Columns(
        *(numbered(labels.identity)[0], column, groups, label_start, subtree_start, edges),
        *_matches(forest, labels.offers),
        Subtrees(*(each.astype(np.uint32) for each in subtrees)),
    )


@compiled
def _edge_runs(edge: np.ndarray, parent: np.ndarray, later: np.ndarray) -> np.ndarray:
    """Assign each slot to one of its edge type's three runs, as `Subtrees` describes them."""
    run, seen_in = np.empty_like(edge), np.full(len(edge), -1)
    for slot, own in enumerate(edge):
        run[slot] = 3 * own + (2 if seen_in[own] == parent[slot] else later[slot] > 0)
        seen_in[own] = parent[slot]
    return run


def _edge_keys(parent: np.ndarray, child: np.ndarray) -> np.ndarray:
    return parent * 1_000_002 + child  # wraps around


def _matches(forest: Forest, keys: np.ndarray) -> tuple[Index, Matches]:
    vector = forest.labels.vector
    listed = np.flatnonzero(vector >= 0)
    index, number = numbered(keys.ravel()[listed])
    start, order = runs_of(number, len(index.keys))
    listed = listed[order]
    label = listed // max(vector.shape[1], 1)
    return index, Matches(start, label, vector.ravel()[listed], forest.vectors)


def _ranks(order: np.ndarray) -> np.ndarray:
    """Invert a permutation."""
    return one_of_each(order, len(order))
