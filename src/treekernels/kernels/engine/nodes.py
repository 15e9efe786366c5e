"""Reading `Tree` objects into flat arrays, and giving equal keys and subtrees the same number.

Keys are 64-bit hashes, and Python's differ between processes. Numbers follow the order of first
appearance, so no value depends on them.
"""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numba import types

from treekernels.trees.tree import Tree
from treekernels.utils.jit import compiled, holding_the_gil

u: Any = np.uint64  # "unsigned": numba need not test such an index for its sign
SCATTER = 0x1E3779B97F4A7C15  # multiplying by it spreads neighbouring numbers over all bits

# From Python's stable C interface, with an object as its id. A loop in Python takes five times as
# long, which is more than the kernel itself needs for a few hundred trees.
_id = types.intp
_external: Any = types.ExternalFunction
_attribute = _external("PyObject_GetAttr", _id(_id, _id))
_hash = _external("PyObject_Hash", types.intp(_id))
_letters = _external("PyUnicode_GetLength", types.intp(_id))
_length = _external("PyTuple_Size", types.intp(_id))
_item = _external("PyTuple_GetItem", _id(_id, types.intp))
_append = _external("PyList_Append", types.intc(_id, _id))
_release = _external("Py_DecRef", types.void(_id))


class Index(NamedTuple):
    """Distinct keys, with a hash table of their numbers."""

    keys: np.ndarray
    table: np.ndarray


class Runs(NamedTuple):
    """Items grouped into runs: run r has `item[start[r] : start[r + 1]]`."""

    start: np.ndarray
    item: np.ndarray


class Steps(NamedTuple):
    """The steps that build some trees from the last node to the first, each distinct one once.

    A step either puts one more child before a list of children, or closes a list with a label,
    which makes a subtree. Both are known by the number of their step.
    """

    before: np.ndarray  # the list so far, or -1 if it is empty
    child: np.ndarray  # the subtree that is added, or -1 to close the list
    node: np.ndarray  # the parent for which the step was first taken
    at_node: np.ndarray  # by node, its subtree
    first_child: np.ndarray  # by node


@compiled
def _empty_table(keys: int) -> np.ndarray:
    size = 8
    while size < 2 * keys:
        size *= 2
    return np.full(size, -1, np.int32)


@compiled
def _place(table: np.ndarray, keys: np.ndarray, key: int) -> int:
    """Find the slot of the hash table that has the key's number, or would have it."""
    mask = u(len(table) - 1)
    at = (u(key) * u(SCATTER)) >> u(32) & mask
    while table[at] >= 0 and keys[u(table[at])] != key:
        at = (at + u(1)) & mask
    return at


@compiled
def numbered(keys: np.ndarray) -> tuple[Index, np.ndarray]:
    """Index the distinct keys, and give each key's number among them."""
    table, distinct, numbers = _empty_table(len(keys)), np.empty_like(keys), np.empty_like(keys)
    count = 0
    for index, key in enumerate(keys):
        at = _place(table, distinct, key)
        if table[at] < 0:
            table[at], distinct[count] = count, key
            count += 1
        numbers[index] = table[at]
    return Index(distinct[:count], table), numbers


@compiled
def find(index: Index, wanted: np.ndarray) -> np.ndarray:
    """Look up the number of each wanted key, or -1."""
    (keys, table), found = index, np.empty_like(wanted)
    for at, key in enumerate(wanted):
        found[at] = table[_place(table, keys, key)]
    return found


@compiled
def runs_of(run: np.ndarray, runs: int) -> Runs:
    """Sort the indices of `run` by its values, and keep their order within a run."""
    start, item = np.zeros(runs + 2, np.int64), np.empty_like(run)
    for own in run:
        start[own + 2] += 1
    for own in range(runs):
        start[own + 2] += start[own + 1]
    for index, own in enumerate(run):
        item[start[own + 1]] = index
        start[own + 1] += 1
    return Runs(start[:-1], item)


@compiled
def steps_of(
    label: np.ndarray, group: np.ndarray, arity: np.ndarray, size: np.ndarray, reach: int
) -> Steps:
    """List the steps that build some trees, of which equal subtrees need only one set.

    Parents of one `group`, which is given by label, share their lists of children. A step that was
    not needed within the last `reach` nodes is taken anew.
    """
    nodes = len(label)
    keys, before, child, first_node, last_node = np.empty((5, 2 * nodes), np.int64)
    at_node, first_child = np.empty_like(label), np.empty_like(label)
    table, count, stop = _empty_table(2 * nodes if reach else 0), 0, nodes
    for tree in range(len(size) - 1, -1, -1):
        cursor = stop
        for node in range(stop - 1, stop - 1 - size[tree], -1):
            cursor -= arity[node]
            step = -1
            for below in range(cursor + arity[node] - 1, cursor - 2, -1):
                added = at_node[below] if below >= cursor else -1
                left = step if step >= 0 else -1 - group[label[node]]
                key = (left << 32) + (added if added >= 0 else -1 - label[node])
                at = _place(table, keys, key) if reach else u(0)
                found = table[at]
                if not reach or found < 0 or last_node[found] - node > reach:
                    keys[count], before[count], child[count] = key, step, added
                    first_node[count], table[at], found = node, count, count
                    count += 1
                last_node[found], step = node, found
            at_node[node], first_child[node] = step, cursor
        stop -= size[tree]
    return Steps(before[:count], child[:count], first_node[:count], at_node, first_child)


def starts(lengths: np.ndarray) -> np.ndarray:
    """Turn the lengths of runs into their offsets, followed by the total."""
    edges = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=edges[1:])
    return edges


def one_of_each(numbers: np.ndarray, count: int) -> np.ndarray:
    """Find the last index at which each of the numbers below `count` occurs."""
    last = np.empty(count, np.int64)
    last[numbers] = np.arange(len(numbers))
    return last


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return an index of each distinct key, and each key's number among them."""
    index, numbers = numbered(keys)
    return one_of_each(numbers, len(index.keys)), numbers


def mixed(first: np.ndarray, *others: Any) -> np.ndarray:
    """Combine arrays of hashes into one, element by element."""
    for other in others:
        spread = first * SCATTER  # wraps around
        first = (spread ^ spread >> 29) * SCATTER + other
    return first


class Nodes(NamedTuple):
    """The nodes of some trees, each tree breadth first, so that siblings are adjacent."""

    label: np.ndarray  # equal for nodes of one kind and label; at first a hash of those
    arity: np.ndarray
    size: np.ndarray  # by tree
    address: np.ndarray  # each node's `id`
    trees: tuple[Tree, ...]
    children: list[Any]  # these two keep the nodes alive, even where a subclass computes them

    def field(self, name: str, nodes: np.ndarray) -> np.ndarray:
        """Fetch one attribute of the `Tree` objects at some indices."""
        found: list[Tree] = []
        _collect(self.address[nodes], id(found))
        return objects(list(map(attrgetter(name), found)))


def flatten(trees: Sequence[Tree]) -> Nodes:
    """List the nodes of some trees, with a hash of each one's kind and label."""
    trees, names = tuple(trees), ("kind", "label", "children")
    size = integers([tree.size for tree in trees])
    children: list[Any] = []
    label, arity, address = _walk(id(trees), size.sum(), id(children), *map(id, names))
    return Nodes(label, arity, size, address, trees, children)


def parents(nodes: Nodes) -> np.ndarray:
    """Each node's parent, or -1 for a root."""
    parent = np.zeros(len(nodes.arity), np.int64)
    parent[starts(nodes.size)[:-1]] = -1
    parent[parent == 0] = np.repeat(np.arange(len(parent)), nodes.arity)
    return parent


@holding_the_gil
def _walk(
    trees: int, count: int, kept: int, kind: int, label: int, children: int
) -> tuple[np.ndarray, ...]:
    """Return each node's hash, arity and address. All arguments but `count` are addresses."""
    keys, arity, queue = np.empty((3, count), np.int64)
    node = end = 0
    for tree in range(_length(trees)):
        queue[end], end = _item(trees, tree), end + 1
        while node < end:
            own, name = _field(queue[node], kind), _field(queue[node], label)
            keys[node] = _hash(own) * SCATTER + _hash(name) + _letters(name)  # as in `text_hashes`
            below = _field(queue[node], children)
            arity[node] = _length(below)
            if arity[node] > 0:
                _append(kept, below)
            for each in (own, name, below):
                _release(each)
            if not 0 <= arity[node] <= count - end - (_length(trees) - 1 - tree):
                raise TypeError("a tree was changed after it was made")
            for child in range(arity[node]):
                queue[end], end = _item(below, child), end + 1
            node += 1
    if end < count:
        raise TypeError("a tree was changed after it was made")
    return keys, arity, queue


@holding_the_gil
def _field(node: int, name: int) -> int:
    value = _attribute(node, name)
    if not value:
        raise TypeError("a tree was changed after it was made")
    return value


@holding_the_gil
def _collect(addresses: np.ndarray, into: int) -> None:
    for each in addresses:
        _append(into, each)


def integers(numbers: list[int]) -> np.ndarray:
    return np.fromiter(numbers, np.int64, len(numbers))


def hashes(items: list[Any]) -> np.ndarray:
    return np.fromiter(map(hash, items), np.int64, len(items))


def text_hashes(texts: list[str]) -> np.ndarray:
    """Hash strings with their lengths, since Python hashes bytes, which "AS" shares with "十"."""
    return hashes(texts) + np.fromiter(map(len, texts), np.int64, len(texts))


def objects(items: list[Any]) -> np.ndarray:
    return np.fromiter(items, object, len(items))


def preorder_positions(tree: Tree) -> np.ndarray:
    """The index that `flatten` gives to each of `tree.nodes()`."""
    depths, stack = [], [(tree, 0)]
    while stack:
        node, depth = stack.pop()
        depths.append(depth)
        stack += [(child, depth + 1) for child in reversed(node.children)]
    return np.argsort(depths, kind="stable").argsort()
