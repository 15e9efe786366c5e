"""Stored trees: JSON Lines, a header and then each tree's brackets and token positions."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any

from treekernels.trees import brackets
from treekernels.trees.tree import Tree, leaf, unchecked
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath, atomic
from treekernels.utils.store import Format
from treekernels.utils.streams import numbered_lines

FORMAT = Format("trees", 1)

_TYPED_NODE = re.compile(rf"({brackets.KIND.pattern})##([^()\s\\]+)(\)*)", re.ASCII)


class LazyTrees(Sequence[Tree]):
    """Trees that are built each time they are asked for, so that only their text is held.

    `brackets` takes a tree's brackets from what is stored, without building it.
    """

    def __init__(
        self,
        stored: Sequence[Any],
        build: Callable[[Any], Tree],
        brackets: Callable[[Any], str] | None = None,
    ) -> None:
        self._stored, self._build, self._brackets = stored, build, brackets

    def __len__(self) -> int:
        return len(self._stored)

    def __iter__(self) -> Iterator[Tree]:
        return map(self._build, self._stored)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return LazyTrees(self._stored[index], self._build, self._brackets)
        return self._build(self._stored[index])


def trees_among(trees: Sequence[Tree], rows: Iterable[int]) -> Sequence[Tree]:
    """Select the trees at some indices. Lazy trees stay unbuilt."""
    if isinstance(trees, LazyTrees):
        return LazyTrees([trees._stored[row] for row in rows], trees._build, trees._brackets)
    return [trees[row] for row in rows]


def brackets_of(trees: Sequence[Tree]) -> list[str]:
    """Write each tree as brackets, which for stored trees needs no building."""
    if isinstance(trees, LazyTrees) and trees._brackets:
        return list(map(trees._brackets, trees._stored))
    return list(map(str, trees))


def write_trees(path: StrPath, trees: Iterable[Tree]) -> None:
    lines = [_line(serialize_tree(tree)) for tree in trees]  # the header counts them
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write(_line(FORMAT.header() | {"trees": len(lines)}))
        file.writelines(lines)


def read_trees(path: StrPath) -> LazyTrees:
    def read(numbered: tuple[int, str], make: Callable[[Any], Any] = deserialize_tree) -> Any:
        with located(path, numbered[0]):
            try:
                return make(json.loads(numbered[1]))
            except (json.JSONDecodeError, KeyError, TypeError, IndexError):
                raise InputError("not a stored tree") from None

    lines = list(numbered_lines(path))
    if lines:
        FORMAT.check(header := read(lines[0], dict), path)
    if not lines or header.get("trees") != len(lines) - 1:
        raise InputError(f"{path}: the file is not whole")
    return LazyTrees(lines[1:], read, partial(read, make=itemgetter("tree")))


def serialize_tree(tree: Tree) -> dict[str, Any]:
    """Turn a tree into a JSON record of its brackets, positions and context."""
    record = {"tree": str(tree), "positions": _positions(tree)}
    return record | {"context": tree.context} if tree.context else record


def deserialize_tree(record: dict[str, Any] | str) -> Tree:
    """Build a tree from a record of `serialize_tree`, or from brackets alone."""
    if isinstance(record, str):
        return Tree.parse(record)
    text, positions = record["tree"], record["positions"]
    tree = _typed_tree(text, list(positions)) or _tree(text, list(positions))
    return replace(tree, context=tuple(record["context"])) if "context" in record else tree


def _line(record: dict[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False) + "\n"


def _positions(tree: Tree) -> list[int | None]:
    """List the nodes' token positions in post-order, in which their brackets close."""
    positions, stack = [], [tree]
    while stack:
        node = stack.pop()
        positions.append(node.position)
        stack.extend(node.children)
    return positions[::-1]


def _tree(text: str, positions: list[int | None]) -> Tree:
    positions.reverse()

    def make(kind: str, label: str, children: tuple[Tree, ...]) -> Tree:
        if children:
            return Tree(label, children, kind=kind, position=positions.pop())
        return leaf(kind, label, positions.pop())

    return brackets.parse(text, make)


def _typed_tree(text: str, positions: list[int | None]) -> Tree | None:
    """Quickly build the usual tree, whose nodes have kinds and no escapes; else return None."""
    if not isinstance(text, str) or not text.startswith("("):
        return None
    positions.reverse()
    siblings: list[Tree] = []
    above: list[tuple[str, str, list[Tree], int]] = []
    for index, node in enumerate(map(_typed_node, text[1:].split("("))):
        if not node or node[2] > len(above) + 1 or (index and not above):
            return None
        kind, label, closed = node
        if not closed:
            above.append((kind, label, siblings, index))
            siblings = []
            continue
        siblings.append(leaf(kind, label, positions.pop()))
        while closed := closed - 1:
            children, (kind, label, siblings, start) = tuple(siblings), above.pop()
            siblings.append(unchecked(kind, label, children, positions.pop(), index - start + 1))
    return None if above else siblings[0]


@lru_cache(maxsize=1 << 15)
def _typed_node(text: str) -> tuple[str, str, int] | None:
    """Split the text after an opening bracket into kind, label and number of closing ones."""
    match = _TYPED_NODE.fullmatch(text)
    return (match[1], match[2], len(match[3])) if match else None
