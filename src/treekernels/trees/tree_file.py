"""Stored forests: the stage's folder of trees, and the trees inside a model or a search index."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from treekernels.trees import brackets
from treekernels.trees.forest import FlatTree, Forest
from treekernels.trees.labels import NONE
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
