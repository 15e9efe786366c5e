"""Many trees as flat arrays, which can be stored and mapped, and which the kernels compute on."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import repeat
from typing import Any, overload

import numpy as np

from treekernels.trees import brackets
from treekernels.trees.labels import KIND, NONE, RELATION, TEXT, Labels, numbering
from treekernels.trees.tree import FOREST, Context, FlatNode, Tree, view_of
from treekernels.utils.errors import InputError

FlatTree = tuple[list[FlatNode], Context | None]  # the nodes are in pre-order

FLAT = "TEXT"  # the kind of the root of a flat tree, whose leaves are a text's words
WIDEST = 2000  # leaves of a flat tree that a kernel takes as one sequence

_BY_NODE = "label", "arity", "position"
_OFFSETS = "start", "token_start"


@dataclass(frozen=True, eq=False, repr=False)
class Forest(Sequence[Tree]):
    """A sequence of trees, each a view of one row of the arrays.

    A row's nodes are adjacent, in the order of `Tree.nodes`. No array says where a root is, so the
    layout also holds the rows of several trees that `apart` makes for the kernels.
    """

    labels: Labels
    label: np.ndarray  # by node, a number in `labels`
    arity: np.ndarray
    position: np.ndarray  # or NONE
    start: np.ndarray  # each row's first node, and then the number of nodes
    token: np.ndarray  # the rows' contexts, in `labels.strings`; a lone NONE for a row without one
    token_start: np.ndarray

    @classmethod
    def of(cls, trees: Iterable[Tree]) -> Forest:
        """Gather trees. This is free for a forest, and quick for some of one forest's trees."""
        if isinstance(trees, Forest):
            return trees
        trees = list(trees)
        origins: list[Any] = [tree._origin for tree in trees]
        if origins and None not in origins:
            forests, rows = zip(*origins, strict=True)
            if len(set(map(id, forests))) == 1 and isinstance(forests[0], Forest):
                return forests[0].take(rows)
        return cls.from_nodes((tree._flat(), tree.context) for tree in trees)

    @classmethod
    def from_nodes(cls, rows: Iterable[FlatTree]) -> Forest:
        """Write each row's nodes and context. The caller vouches that they make a valid `Tree`."""
        labels, strings = numbering(), numbering()
        columns: list[list[int]] = [[], [], [], [0], [], [0]]
        label, arity, position, start, token, token_start = columns
        for nodes, context in rows:
            for kind, text, at, children in nodes:
                label.append(labels[kind, text])
                arity.append(children)
                position.append(NONE if at is None else at)
            token += [NONE] if context is None else map(strings.__getitem__, context)
            start.append(len(label))
            token_start.append(len(token))
        types = np.int32, np.int32, np.int32, np.int64, np.int32, np.int64
        return cls(Labels.of(labels, strings), *map(np.fromiter, columns, types))

    def __len__(self) -> int:
        return len(self.start) - 1

    def __iter__(self) -> Iterator[Tree]:
        return map(view_of, repeat(self), range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Tree: ...
    @overload
    def __getitem__(self, index: slice) -> Forest: ...
    def __getitem__(self, index: int | slice) -> Tree | Forest:
        rows = range(len(self))[index]
        if isinstance(rows, int):
            return view_of(self, rows)
        if rows.step != 1 or not rows:
            return self.take(rows)
        start, token_start = (each[rows.start : rows.stop + 1] for each in self._offsets)
        nodes, tokens = slice(start[0], start[-1]), slice(token_start[0], token_start[-1])
        return self._of_part(nodes, start - start[0], tokens, token_start - token_start[0])

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, Forest | list) else NotImplemented

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle nothing of any other rows, whose words a shared table would give away."""
        forest = self.compact()
        return Forest, tuple(getattr(forest, each.name) for each in fields(forest))

    def __repr__(self) -> str:
        return f"<Forest of {len(self):,} trees>"

    @property
    def sizes(self) -> np.ndarray:
        """The number of nodes in each row."""
        return np.diff(self.start)

    def kinds_at(self, nodes: np.ndarray) -> list[str]:
        return self.labels.strings_at(self.labels.parts[self.label[nodes], KIND])

    def apart(self) -> tuple[Forest, np.ndarray]:
        """Make each row the trees over which a kernel sums, and give each new node's index here.

        A FOREST root goes. A flat tree of more than WIDEST leaves gets a root for each so many.
        """
        roots = self.start[:-1]
        kinds, widths = np.array(self.kinds_at(roots), object), self.arity[roots]
        goes = (kinds == FOREST) & (widths > 0)
        is_wide = (kinds == FLAT) & (widths > WIDEST) & (widths == self.sizes - 1)
        origin = np.arange(len(self.label))
        if not (goes | is_wide).any():
            return self, origin
        rows, arity = np.split(origin, self.start[1:-1]), np.split(self.arity, self.start[1:-1])
        for row in np.flatnonzero(goes):
            rows[row], arity[row] = rows[row][1:], arity[row][1:]
        for row in np.flatnonzero(is_wide):
            cuts = np.arange(0, widths[row], WIDEST)
            rows[row] = np.insert(rows[row][1:], cuts, roots[row])
            arity[row] = np.insert(arity[row][1:], cuts, np.minimum(widths[row] - cuts, WIDEST))
        origin, start = np.concatenate(rows), starts(np.array(list(map(len, rows))))
        by_node = self.label[origin], np.concatenate(arity), self.position[origin]
        return Forest(self.labels, *by_node, start, self.token, self.token_start), origin

    def by_tree(self) -> Forest:
        """Give each tree of a row of several its own row. The contexts go."""
        count = len(start := tree_starts(self.arity)) - 1
        token, token_start = np.full(count, NONE, np.int32), np.arange(count + 1)
        return replace(self, start=start, token=token, token_start=token_start)

    def take(self, rows: Sequence[int] | np.ndarray) -> Forest:
        """Select rows by their indices from 0. Like a slice, the result shares the whole table."""
        rows = np.asarray(rows, np.int64)
        return self._of_part(*runs_at(self.start, rows), *runs_at(self.token_start, rows))

    def compact(self) -> Forest:
        """Drop the labels and strings that no row uses, as before storing a part of a forest."""
        used, label = _renumbered(self.label, len(self.labels))
        parts = self.labels.parts[used]
        kept, numbers = _renumbered(np.append(parts, self.token), len(self.labels.strings))
        labels = Labels(self.labels.strings_at(kept), numbers[: parts.size].reshape(parts.shape))
        token = numbers[parts.size :]
        return Forest(labels, label, self.arity, self.position, self.start, token, self.token_start)

    def nodes_of(self, row: int, count: int | None = None) -> list[FlatNode]:
        """List a row's nodes, or its first `count`."""
        first, stop = self.start[row : row + 2].tolist()
        nodes, strings = slice(first, first + count if count else stop), self.labels.strings
        kinds, texts = self.labels.parts.take(self.label[nodes], axis=0).T[:RELATION].tolist()
        positions = [None if at == NONE else at for at in self.position[nodes].tolist()]
        names = map(strings.__getitem__, kinds), map(strings.__getitem__, texts)
        return list(zip(*names, positions, self.arity[nodes].tolist(), strict=True))

    def size_of(self, row: int) -> int:
        return int(self.start[row + 1] - self.start[row])

    def context_of(self, row: int) -> Context | None:
        tokens = self.token[self.token_start[row] : self.token_start[row + 1]]
        return None if len(tokens) and tokens[0] == NONE else tuple(self.labels.strings_at(tokens))

    def arrays(self) -> dict[str, np.ndarray]:
        """Give the arrays to store, which hold nothing of any other rows."""
        forest = self.compact()
        strings = np.frombuffer(json.dumps(forest.labels.strings).encode(), np.uint8)
        own = {name: getattr(forest, name) for name in (*_BY_NODE, *_OFFSETS, "token")}
        return own | {"strings": strings, "parts": forest.labels.parts}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Forest:
        """Adopt stored arrays, and check them, since compiled code follows indices blindly."""
        try:
            labels = Labels(json.loads(arrays["strings"].tobytes()), arrays["parts"])
            own = {name: arrays[name] for name in (*_BY_NODE, *_OFFSETS, "token")}
            if (forest := cls(labels, **own))._is_whole():
                return forest
        except (KeyError, ValueError, TypeError, IndexError, RecursionError):
            pass
        raise InputError("the stored trees are damaged")

    @property
    def _offsets(self) -> tuple[np.ndarray, np.ndarray]:
        return self.start, self.token_start

    def _of_part(
        self, nodes: Any, start: np.ndarray, tokens: Any, token_start: np.ndarray
    ) -> Forest:
        by_node = self.label[nodes], self.arity[nodes], self.position[nodes]
        return Forest(self.labels, *by_node, start, self.token[tokens], token_start)

    def _is_whole(self) -> bool:
        strings, parts = self.labels.strings, self.labels.parts
        by_node, (start, token_start) = [getattr(self, name) for name in _BY_NODE], self._offsets
        if not (
            type(strings) is list
            and set(map(type, strings)) <= {str}
            and len(set(strings)) == len(strings)
            and all(each.dtype == np.int32 for each in (*by_node, self.token, parts))
            and all(
                each.dtype == np.int64 and each.shape == (len(start),) for each in self._offsets
            )
            and all(each.shape == (start[-1],) for each in by_node)
            and (self.token.shape, parts.shape[1:]) == ((token_start[-1],), (5,))
            and token_start[0] == 0 <= np.diff(token_start).min(initial=0)
            and _within(self.label, 0, len(parts))
            and _within(self.arity, 0, len(self.arity))
            and _within(self.token, NONE, len(strings))
            and _within(parts, NONE, len(strings))
            and _within(parts[:, :RELATION], 0, len(strings))
        ):
            return False
        kinds = self.labels.strings_at(np.flatnonzero(np.bincount(parts[:, KIND])))
        return (
            all(not kind or brackets.KIND.fullmatch(kind) for kind in kinds)
            and not ("" in strings and strings.index("") in parts[:, TEXT])
            and np.array_equal(start, tree_starts(self.arity))
        )


def starts(lengths: np.ndarray) -> np.ndarray:
    """Turn the lengths of runs into their offsets, followed by the total."""
    edges = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=edges[1:])
    return edges


def tree_starts(arity: np.ndarray) -> np.ndarray:
    """Find each root among some trees' nodes, and then the number of nodes."""
    # The count of children that are still awaited falls to a new low where a tree ends.
    low = np.minimum.accumulate(np.append(0, arity - 1).cumsum())
    return np.append(0, np.flatnonzero(low[1:] < low[:-1]) + 1)


def runs_at(start: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the items in some runs, and those runs' offsets among them."""
    lengths = start[rows + 1] - (first := start[:-1][rows])
    offsets = starts(lengths)
    return np.repeat(first - offsets[:-1], lengths) + np.arange(offsets[-1]), offsets


def _renumbered(numbers: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Find which of the numbers below `count` occur, and close the gaps. NONE stays as it is."""
    occurs = np.zeros(count + 1, bool)
    occurs[numbers] = True
    new = occurs.cumsum(dtype=np.int32) - 1
    new[NONE] = NONE
    return np.flatnonzero(occurs[:-1]), new[numbers]


def _within(numbers: np.ndarray, least: int, stop: int) -> bool:
    return not numbers.size or bool(least <= numbers.min() and numbers.max() < stop)
