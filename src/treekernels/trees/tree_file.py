"""Stored trees: JSON Lines, a header and then each tree's brackets and token positions."""

import json
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from typing import Any

from treekernels.trees import brackets
from treekernels.trees.tree import Tree, leaf
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath, atomic, numbered_lines
from treekernels.utils.store import Format

FORMAT = Format("trees", 1)


def write_trees(path: StrPath, trees: Iterable[Tree], contexts: bool = False) -> None:
    """It holds the text, since the header counts the trees, but only one tree at a time."""
    lines = [_line(record_of(tree, contexts)) for tree in trees]
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.write(_line(FORMAT.header() | {"trees": len(lines)}))
        file.writelines(lines)


def record_of(tree: Tree, context: bool) -> dict[str, Any]:
    record = {"tree": str(tree), "positions": _positions(tree)}
    return record | {"context": tree.context} if context and tree.context else record


def tree_in(record: dict[str, Any]) -> Tree:
    tree = _tree(record["tree"], list(record["positions"]))
    return replace(tree, context=tuple(record["context"])) if "context" in record else tree


def _line(record: dict[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False) + "\n"


def read_trees(path: StrPath) -> list[Tree]:
    return list(stream_trees(path))


def count_trees(path: StrPath) -> int:
    return next(_records(path))[1]["trees"]


def stream_trees(path: StrPath, only: Container[int] | None = None) -> Iterator[Tree]:
    """One tree at a time; with `only`, just those at these indices."""
    for index, (number, record) in enumerate(_records(path), -1):
        if index >= 0 and (only is None or index in only):
            try:
                with located(path, number):
                    tree = tree_in(record)
            except (KeyError, TypeError, IndexError):
                raise InputError(f"{path}, line {number}: not a stored tree") from None
            yield tree


def _records(path: StrPath) -> Iterator[tuple[int, Any]]:
    """The header and then each tree's record, with their line numbers."""
    missing = None
    for number, line in numbered_lines(path):
        try:
            record = json.loads(line)
            if missing is None:
                FORMAT.check(record, path)
            missing = record["trees"] if missing is None else missing - 1
        except (json.JSONDecodeError, KeyError, TypeError):
            raise InputError(f"{path}, line {number}: not a stored tree") from None
        yield number, record
    if missing != 0:
        raise InputError(f"{path}: the file is not whole")


def _positions(tree: Tree) -> list[int | None]:
    """In the order in which brackets close."""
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
