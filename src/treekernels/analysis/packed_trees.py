"""Many trees as arrays that hold each distinct subtree once, and so are quick to build again."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from treekernels.trees.tree import Tree, unchecked
from treekernels.utils.progress import progress

Label = tuple[str, str]  # a node's kind and its label
Node = tuple[Label, tuple[int, ...]]  # with its children's numbers

ANY = "*"


class PackedTrees(NamedTuple):
    """Trees as numbered subtrees, each after its children, without positions or contexts."""

    labels: list[Label]
    label: np.ndarray  # by subtree
    start: np.ndarray  # of each subtree's children, and then their end
    child: np.ndarray
    size: np.ndarray  # by subtree, in nodes
    root: np.ndarray  # by tree

    @classmethod
    def of(cls, trees: Iterable[Tree]) -> PackedTrees:
        numbers: dict[Node, int] = {}
        built: list[int] = []  # in the end, the roots
        for tree in progress(trees, "Packing trees", unit=" trees"):
            for node in reversed(list(tree.nodes())):
                children = tuple([built.pop() for _ in node.children])
                built.append(numbers.setdefault(((node.kind, node.label), children), len(numbers)))
        return cls._of_nodes(numbers, built)

    @classmethod
    def _of_nodes(cls, nodes: Collection[Node], roots: Iterable[int]) -> PackedTrees:
        labels: dict[Label, int] = {}
        label = [labels.setdefault(each, len(labels)) for each, _ in nodes]
        start = np.cumsum([0, *(len(children) for _, children in nodes)])
        child = chain.from_iterable(children for _, children in nodes)
        size: list[int] = []
        for _, children in nodes:
            size.append(1 + sum(map(size.__getitem__, children)))
        arrays = (np.fromiter(each, np.uint32) for each in (label, start, child, size, roots))
        return cls(list(labels), *arrays)

    def _nodes(self) -> Iterator[Node]:
        child = tuple(self.child.tolist())
        children = (child[first:last] for first, last in pairwise(self.start.tolist()))
        return zip(map(self.labels.__getitem__, self.label.tolist()), children, strict=True)

    def trees(self) -> list[Tree]:
        """Unpack the trees, in which equal subtrees are one object."""
        built: list[Tree] = []
        at = built.__getitem__
        for ((kind, label), children), size in zip(self._nodes(), self.size.tolist(), strict=True):
            built.append(unchecked(kind, label, tuple(map(at, children)), None, size))
        return list(map(at, self.root.tolist()))

    def without_words(self, keep: Collection[Label] = ()) -> PackedTrees:
        """Drop the words. One that is not a tag's leaf, as in LCT, becomes `*`."""
        numbers: dict[Node, int] = {}
        renumbered: list[int] = []
        is_word: list[bool] = []
        for (kind, label), children in self._nodes():
            is_word.append(not children and kind in ("LEX", "") and (kind, label) not in keep)
            label = ANY if kind == "LEX" else relation_of(label) if kind == "COMP" else label
            kept = tuple([renumbered[at] for at in children if kind == "LEX" or not is_word[at]])
            renumbered.append(numbers.setdefault(((kind, label), kept), len(numbers)))
        return self._of_nodes(numbers, (renumbered[at] for at in self.root.tolist()))

    def arrays(self) -> dict[str, np.ndarray]:
        return self._asdict() | {"labels": as_bytes(self.labels)}

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, np.ndarray]) -> PackedTrees:
        """Read stored arrays and check them, since compiled code follows their indices blindly."""
        labels = [(kind, label) for kind, label in from_bytes(arrays["labels"])]
        label, start, child, size, root = indices = [arrays[name] for name in cls._fields[1:]]
        arity = np.diff(start.astype(int))
        if not (
            all(each.dtype == np.uint32 for each in indices)
            and set(map(type, chain.from_iterable(labels))) == {str}
            and (len(arity), start[0], start[-1]) == (len(label), 0, len(child))
            and (child < np.arange(len(label)).repeat(arity)).all()
            and np.array_equal(size, 1 + np.diff(np.append(0, size[child]).cumsum()[start]))
            and label.max() < len(labels)
            and root.max() < len(label)
        ):
            raise ValueError("its trees do not hold together")
        return cls(labels, *indices)


def relation_of(compound: str) -> str:
    return compound.partition("<")[0] or ANY


def as_bytes(value: Any) -> np.ndarray:
    """Encode JSON as an array, for what is too large for a header that is always read."""
    return np.frombuffer(json.dumps(value, separators=(",", ":")).encode(), np.uint8)


def from_bytes(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())
