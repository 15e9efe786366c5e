"""Stored trees: JSON Lines, a header and then each tree's brackets and token positions."""

import json
from collections.abc import Sequence

from treekernels.errors import InputError, located
from treekernels.files import StrPath, numbered_lines, write_text
from treekernels.store import Format
from treekernels.trees import brackets
from treekernels.trees.tree import Tree

FORMAT = Format("trees", 1)


def write_trees(path: StrPath, trees: Sequence[Tree]) -> None:
    records = [FORMAT.header() | {"trees": len(trees)}]
    records += [{"tree": str(tree), "positions": _positions(tree)} for tree in trees]
    write_text(path, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))


def read_trees(path: StrPath) -> list[Tree]:
    header, trees = None, []
    for number, line in numbered_lines(path):
        try:
            record = json.loads(line)
            if header is None:
                FORMAT.check(header := record, path)
                continue
            with located(path, number):
                trees.append(_tree(record["tree"], record["positions"]))
        except (json.JSONDecodeError, KeyError, TypeError, IndexError):
            raise InputError(f"{path}, line {number}: not a stored tree") from None
    if header is None or len(trees) != header["trees"]:
        raise InputError(f"{path}: the file is not whole")
    return trees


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
    return brackets.parse(
        text, lambda kind, label, below: Tree(label, below, kind=kind, position=positions.pop())
    )
