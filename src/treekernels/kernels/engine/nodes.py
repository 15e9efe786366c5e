"""Reading the nodes of `Tree` objects into flat arrays."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numba import types

from treekernels.kernels.engine.numbering import SCATTER, starts
from treekernels.trees.tree import Tree
from treekernels.utils.jit import holding_the_gil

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
