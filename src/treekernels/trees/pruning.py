"""Marking nodes and cutting trees down, on a tree's nodes in pre-order.

A mark is a leaf, so brackets hold it and kernels see it. It belongs to its parent: the two stay or
go together, and it adds nothing to a distance or a depth.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import NamedTuple

from treekernels.trees.sentence import ROOT
from treekernels.utils.errors import InputError

MARK = "MARK"


class Node(NamedTuple):
    """One node of a tree that is listed in pre-order."""

    kind: str
    label: str
    position: int | None
    arity: int


def route(parents: Sequence[int], first: int, second: int) -> tuple[list[int], int, list[int]]:
    """Find the way between two nodes: the nodes going up, the highest, and those going down."""
    up, down = [first], [second]
    for line in (up, down):
        while parents[line[-1]] != ROOT:
            line.append(parents[line[-1]])
    while up and down and up[-1] == down[-1]:
        top, _ = up.pop(), down.pop()
    return up, top, down[::-1]


def with_marks(nodes: Sequence[Node], marks: Mapping[int, str]) -> list[Node]:
    """Insert a mark as the first child of some nodes, for `Tree.mark`."""
    if not isinstance(marks, Mapping):
        raise InputError(f"marks are names by node, such as {{2: 'e1'}}, not {marks!r:.60}")
    for index, name in marks.items():
        if nodes[_index(nodes, index)].kind == MARK:
            raise InputError(f"node {index} is a mark, and cannot have one")
        if not (name and isinstance(name, str)):
            raise InputError(f"a mark's name is a string such as 'e1', not {name!r:.60}")
    result = []
    for index, node in enumerate(nodes):
        own = [Node(MARK, marks[index], None, 0)] if index in marks else []
        result += [node._replace(arity=node.arity + len(own)), *own]
    return result


def path(nodes: Sequence[Node], first: int | str, second: int | str, distance: int) -> list[Node]:
    parents = parents_of(node.arity for node in nodes)
    up, top, down = route(parents, *(_named(nodes, parents, end) for end in (first, second)))
    below_top = {top}
    for index in range(top + 1, len(nodes)):
        if parents[index] in below_top:
            below_top.add(index)
    return _only(nodes, parents, _near(parents, [*up, top, *down], distance) & below_top)


def around_marks(nodes: Sequence[Node], distance: int) -> list[Node]:
    parents = parents_of(node.arity for node in nodes)
    if not (owners := [parents[at] for at in _marks(nodes)]):
        raise InputError("the tree has no marks")
    kept = _near(parents, owners, distance)
    for owner in owners[1:]:
        up, top, down = route(parents, owners[0], owner)
        kept.update(up, [top], down)
    return _only(nodes, parents, kept)


def to_depth(nodes: Sequence[Node], depth: int) -> list[Node]:
    parents = parents_of(node.arity for node in nodes)
    return _only(nodes, parents, _near(parents, [0], depth, "depth"))


def parents_of(arities: Iterable[int]) -> list[int]:
    """Find each node's parent, or ROOT, from the numbers of children in pre-order."""
    parents, awaiting = [], [ROOT]
    for index, arity in enumerate(arities):
        parents.append(awaiting.pop())
        awaiting += [index] * arity
    return parents


def _marks(nodes: Sequence[Node]) -> list[int]:
    return [at for at, node in enumerate(nodes) if at and node.kind == MARK and not node.arity]


def _index(nodes: Sequence[Node], index: int) -> int:
    if not (isinstance(index, Integral) and 0 <= index < len(nodes)):
        raise InputError(f"the tree has the nodes 0 to {len(nodes) - 1}, and no node {index!r:.60}")
    return index


def _named(nodes: Sequence[Node], parents: list[int], name: int | str) -> int:
    """The node with this index or this mark. A mark's own index stands for its node."""
    if not isinstance(name, str):
        return parents[name] if _index(nodes, name) in _marks(nodes) else name
    owners = {parents[at] for at in _marks(nodes) if nodes[at].label == name}
    if len(owners) != 1:
        raise InputError(f"a path needs one node with the mark {name!r:.60}, not {len(owners)}")
    return owners.pop()


def _near(
    parents: list[int], centres: Iterable[int], most: int, name: str = "distance"
) -> set[int]:
    """The nodes within `most` edges of a centre. A shortest way goes up first, and then down."""
    if not (isinstance(most, Integral) and most >= 0):
        raise InputError(f"{name} must be a whole number, not negative; got {most!r:.60}")
    away = [most + 1] * len(parents)
    for index in centres:
        away[index] = 0
    edges = list(enumerate(parents))[1:]
    for child, parent in reversed(edges):
        away[parent] = min(away[parent], away[child] + 1)
    for child, parent in edges:
        away[child] = min(away[child], away[parent] + 1)
    return {index for index, steps in enumerate(away) if steps <= most}


def _only(nodes: Sequence[Node], parents: list[int], kept: set[int]) -> list[Node]:
    """Keep some connected nodes, with their marks."""
    order = sorted(kept | {at for at in _marks(nodes) if parents[at] in kept})
    arities = Counter(parents[at] for at in order)
    return [nodes[at]._replace(arity=arities[at]) for at in order]
