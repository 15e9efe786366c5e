"""Stored forests: the stage's folder of trees, and the trees inside a model or a search index."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from treekernels.trees import brackets
from treekernels.trees.forest import FlatTree, Forest, runs_at, starts
from treekernels.trees.labels import NONE, Labels, numbering
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath
from treekernels.utils.store import Format
from treekernels.utils.streams import numbered_lines

FORMAT = Format("trees", 2, older=(1,))
PREFIX = "trees-"  # of a forest's arrays among others, as in `trees-grct.label`


def write_trees(path: StrPath, trees: Iterable[Tree]) -> None:
    FORMAT.save(path, {}, **Forest.of(trees).arrays())


def read_trees(path: StrPath) -> Forest:
    """Map a stored forest's arrays, and check that they hold together."""
    if Path(path).is_file():
        return _from_version_1(path)
    _, arrays = FORMAT.load(path)
    with located(path):
        return Forest.from_arrays(arrays)


def arrays_by_form(forests: Mapping[str, Forest]) -> dict[str, np.ndarray]:
    """Name the arrays of each form's forest, so that they can be stored beside other arrays."""
    each = ((form, *item) for form, trees in forests.items() for item in trees.arrays().items())
    return {f"{PREFIX}{form}.{name}": array for form, name, array in each}


def forests_by_form(arrays: Mapping[str, np.ndarray]) -> dict[str, Forest]:
    """Find and check the forests that `arrays_by_form` stored."""
    forms = defaultdict[str, dict[str, np.ndarray]](dict)
    for name, array in arrays.items():
        if name.startswith(PREFIX):
            form, _, own = name.removeprefix(PREFIX).rpartition(".")
            forms[form][own] = array
    return {form: Forest.from_arrays(own) for form, own in forms.items()}


def _from_version_1(path: StrPath) -> Forest:
    """Read JSON Lines: a header, and then a record for each tree."""

    def read(number: int, line: str) -> Any:
        with located(path, number):
            try:
                return released_tree(json.loads(line)) if number > 1 else dict(json.loads(line))
            except (ValueError, KeyError, TypeError):
                raise InputError("not a stored tree") from None

    header, *trees = [read(*numbered) for numbered in numbered_lines(path)] or [None]
    FORMAT.check(header, path)
    if header.get("trees") != len(trees):
        raise InputError(f"{path}: the file is not whole")
    return Forest.from_nodes(trees)


def released_tree(record: dict[str, Any] | str) -> FlatTree:
    """Read a tree as earlier releases stored it: brackets, perhaps with positions and a context."""
    if isinstance(record, str):
        return brackets.parse(record), None
    nodes = brackets.parse(record["tree"])
    # The positions are in post-order, which is the order in which the brackets close.
    closing: list[int] = []
    awaiting: list[int] = []  # the open nodes, each followed by a NONE for each child to come
    for at, (*_, arity) in enumerate(nodes):
        awaiting[-1:] = [at, *[NONE] * arity]
        while awaiting and awaiting[-1] != NONE:
            closing.append(awaiting.pop())
    for at, position in zip(closing, record["positions"], strict=True):
        kind, label, _, arity = nodes[at]
        nodes[at] = kind, label, position, arity
    return nodes, tuple(record["context"]) if "context" in record else None


def unpacked(arrays: Mapping[str, np.ndarray], form: str, most_nodes: int) -> Forest:
    """Read the trees of a released search index, which held each distinct subtree once."""
    names = json.loads(arrays[f"{PREFIX}{form}.labels"].tobytes())
    label, start, child, size, root = (
        arrays[f"{PREFIX}{form}.{name}"].astype(np.uint32).astype(np.int64)
        for name in ("label", "start", "child", "size", "root")
    )
    arity, before, first = np.diff(start), starts(size[child]), starts(size[root])
    # Sizes that add up rule out a cycle.
    if first[-1] > most_nodes or not np.array_equal(size, 1 + np.diff(before[start])):
        raise ValueError("its trees do not hold together")
    subtree, nodes, level = np.empty(first[-1], np.int64), first[:-1], root
    while len(level):
        subtree[nodes], (slots, _) = level, runs_at(start, level)
        nodes = np.repeat(nodes + 1 - before[start[level]], arity[level]) + before[slots]
        level = child[slots]
    by_node = [each.astype(np.int32)[subtree] for each in (label, arity)]
    position, token = (np.full(len(each), NONE, np.int32) for each in (subtree, root))
    own = *by_node, position, first, token, np.arange(len(root) + 1)
    return Forest(Labels.of(names, numbering()), *own)
