"""Giving equal keys, sequences and subtrees the same number.

A hash only chooses where a key is looked for: keys are always compared whole. Whatever is laid out
follows the order of appearance, so no value depends on the numbers that an `Alphabet` has given.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from treekernels.trees.labels import NONE, Labels
from treekernels.utils.jit import compiled

u: Any = np.uint64  # "unsigned": numba need not test such an index for its sign
_SCATTER = 0x1E3779B97F4A7C15  # multiplying by it spreads neighbouring numbers over all bits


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
    label: np.ndarray  # of the parent for which the step was first taken
    at_node: np.ndarray  # by node, its subtree


class Alphabet:
    """Numbers of 32 bits for all that the forests of one comparison must agree on.

    Strings have the numbers of one forest's table, and other tables' strings are translated.
    """

    def __init__(self, table: Labels, trunk: Alphabet | None = None) -> None:
        self._table, self._trunk, self._sequences = table, trunk, _NO_KEYS
        self._items: dict[Any, int] = defaultdict(count(len(trunk._items) if trunk else 0).__next__)

    def branch(self) -> Alphabet:
        """Make an alphabet that takes this one's numbers, and leaves this one as it is.

        So prepared trees can meet any number of new ones, in any threads, without growing.
        """
        return Alphabet(self._table, self)

    def of(self, items: Sequence[Hashable]) -> np.ndarray:
        """Number strings or tuples."""
        numbers: Any = map(self._items.__getitem__, items)
        if self._trunk:
            numbers = map(self._trunk._items.get, items, numbers)
        return np.fromiter(numbers, np.int64, len(items))

    def of_strings(self, table: Labels, numbers: np.ndarray) -> np.ndarray:
        """Translate numbers in a table's strings, or NONE."""
        if table.strings is self._table.strings:
            return numbers
        strings, new = strings_among(table, numbers)
        unknown = (self.of(strings) + len(self._table.strings)).tolist()
        found = np.fromiter(map(self._table.numbers.get, strings, unknown), np.int64, len(strings))
        return np.where(numbers == NONE, NONE, found[new])

    def of_sequences(self, first: np.ndarray, rest: Runs) -> np.ndarray:
        """Number sequences of numbers, each of which is one of `first` and then a run."""
        known = self._trunk._sequences if self._trunk else _NO_KEYS
        self._sequences, numbers = _chained(known, self._sequences, first, rest)
        return numbers

    def of_tuples(self, first: np.ndarray, *others: np.ndarray) -> np.ndarray:
        """Number the tuples that some arrays of numbers make, element by element."""
        start = np.arange(len(first) + 1) * len(others)
        rest = Runs(start, np.stack(others, 1, dtype=np.int64).ravel())
        return self.of_sequences(first.astype(np.int64), rest)


_NO_KEYS = Index(np.empty(0, np.int64), np.full(8, -1, np.int32))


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
    at = (u(key) * u(_SCATTER)) >> u(32) & mask
    while table[at] >= 0 and keys[u(table[at])] != key:
        at = (at + u(1)) & mask
    return at


@compiled
def _chained(trunk: Index, own: Index, first: np.ndarray, rest: Runs) -> tuple[Index, np.ndarray]:
    """Number each prefix by the one before it and its last item, from -1 down, and extend `own`."""
    known, numbers = len(own.keys), np.empty_like(first)
    table, keys = _empty_table(known + len(rest.item)), np.empty(known + len(rest.item), np.int64)
    for number, key in enumerate(own.keys):
        table[_place(table, keys, key)], keys[number] = number, key
    for index, prefix in enumerate(first):
        for k in range(rest.start[index], rest.start[index + 1]):
            key = (prefix << 32) + rest.item[k]
            number = trunk.table[_place(trunk.table, trunk.keys, key)]
            if number < 0:
                at = _place(table, keys, key)
                if table[at] < 0:
                    table[at], keys[known] = known, key
                    known += 1
                number = len(trunk.keys) + table[at]
            prefix = -1 - number
        numbers[index] = prefix
    return Index(keys[:known], table), numbers


@compiled
def numbered(keys: np.ndarray) -> tuple[Index, np.ndarray]:
    """Index the distinct keys, and give each key's number among them."""
    table, distinct, numbers = _empty_table(len(keys)), np.empty_like(keys), np.empty_like(keys)
    found = 0
    for index, key in enumerate(keys):
        at = _place(table, distinct, key)
        if table[at] < 0:
            table[at], distinct[found] = found, key
            found += 1
        numbers[index] = table[at]
    return Index(distinct[:found], table), numbers


@compiled
def find(index: Index, wanted: np.ndarray) -> np.ndarray:
    """Look up the number of each wanted key, or -1."""
    (keys, table), found = index, np.empty_like(wanted)
    for at, key in enumerate(wanted):
        found[at] = table[_place(table, keys, key)]
    return found


def renumbered(numbers: np.ndarray, below: int) -> tuple[np.ndarray, np.ndarray]:
    """Number anew from the end, and return the last index of each new number, and the numbers.

    The labels of the trees from any one on are then the first so many.
    """
    return _renumbered(numbers.astype(np.int64), np.zeros(below, np.int32))


@compiled
def _renumbered(numbers: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    last, found = np.empty(min(len(numbers), len(new)), np.int64), 0
    for index in range(len(numbers) - 1, -1, -1):
        old = u(numbers[u(index)])
        if not new[old]:
            new[old], last[found] = found + 1, index
            found += 1
        numbers[u(index)] = new[old] - 1
    return last[:found], numbers


def strings_among(table: Labels, numbers: np.ndarray) -> tuple[list[str], np.ndarray]:
    """List the strings that some numbers stand for, with "" for NONE, and number them anew."""
    last, new = renumbered((flat := numbers.ravel()) + 1, len(table.strings) + 1)
    strings = table.strings_at(used := flat[last])
    for at in np.flatnonzero(used == NONE):
        strings[at] = ""
    return strings, new.reshape(numbers.shape)


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first index of each distinct key, and each key's number among them."""
    index, numbers = numbered(keys)
    first = np.empty(len(index.keys), np.int64)
    first[numbers[::-1]] = np.arange(len(keys))[::-1]
    return first, numbers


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
def children_of(arity: np.ndarray) -> Runs:
    """List each node's children, from the numbers of children of some trees in pre-order."""
    start = np.zeros(len(arity) + 1, np.int64)
    for node, children in enumerate(arity):
        start[node + 1] = start[node] + children
    item, stack, top = np.empty(start[-1], np.int64), np.empty_like(arity), 0
    for node in range(len(arity) - 1, -1, -1):
        for slot in range(start[node], start[node + 1]):
            top -= 1
            item[slot] = stack[top]
        stack[top] = node
        top += 1
    return Runs(start, item)


def parents_of(arity: np.ndarray) -> np.ndarray:
    """Each node's parent, or -1 for a root."""
    parent = np.full(len(arity), -1)
    parent[children_of(arity.astype(np.int64)).item] = np.repeat(np.arange(len(arity)), arity)
    return parent


@compiled
def steps_of(label: np.ndarray, group: np.ndarray, arity: np.ndarray) -> Steps:
    """List the steps that build some trees, of which equal subtrees need only one set.

    Parents of one `group`, which is given by label, share their lists of children.
    """
    nodes = len(label)
    keys, before, child, first_label = np.empty((4, 2 * nodes), np.int64)
    at_node, stack = np.empty_like(label), np.empty_like(label)
    table, taken, top = _empty_table(2 * nodes), 0, 0
    for node in range(nodes - 1, -1, -1):
        step, bottom = -1, top - arity[node]
        for below in range(bottom, top + 1):
            added = stack[below] if below < top else -1
            left = step if step >= 0 else -1 - group[label[node]]
            key = (left << 32) + (added if added >= 0 else -1 - label[node])
            at = _place(table, keys, key)
            if table[at] < 0:
                keys[taken], before[taken], child[taken] = key, step, added
                first_label[taken], table[at] = label[node], taken
                taken += 1
            step = table[at]
        at_node[node] = stack[bottom] = step
        top = bottom + 1
    return Steps(before[:taken], child[:taken], first_label[:taken], at_node)
