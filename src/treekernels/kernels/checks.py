"""Checks of what a user gives a kernel: lists of trees or of pairs, and numeric options."""

from collections.abc import Iterable, Sequence
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np

from treekernels.trees.forest import Forest
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError

Pair = tuple[Tree, Tree]


def tree_list(items: Iterable[Tree], name: str) -> Sequence[Tree]:
    """List a user's trees, or raise a TypeError that names the first item that is no tree."""
    if isinstance(items, Tree | str):
        raise TypeError(f"{name} must be a list of trees, not one {type(items).__name__}")
    if isinstance(items, Forest):
        return items
    trees = list(items)
    for index, tree in enumerate(trees):
        if not isinstance(tree, Tree):
            raise TypeError(f"{name}[{index}] is a {type(tree).__name__}; make it with Tree.parse")
    return trees


def pair_list(items: Iterable[Pair], name: str) -> list[Pair]:
    """List a user's pairs as tuples, or raise a TypeError that names the first wrong one."""
    if isinstance(items, Tree | str):
        raise TypeError(f"{name} must be a list of pairs of trees, not one {type(items).__name__}")
    pairs = []
    for index, pair in enumerate(items):
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise TypeError(f"{name}[{index}] must be a pair of two trees, not {pair!r:.60}")
        first, second = tree_list(pair, f"{name}[{index}]")
        pairs.append((first, second))
    return pairs


def paired_lists(X: Iterable[Tree], Y: Iterable[Tree]) -> tuple[Sequence[Tree], Sequence[Tree]]:
    """List the two arguments of `paired`, which must hold equally many trees."""
    x, y = tree_list(X, "X"), tree_list(Y, "Y")
    if len(x) != len(y):
        raise InputError(f"paired needs as many trees in X as in Y, not {len(x)} and {len(y)}")
    return x, y


def require_number(
    name: str, value: Any, least: float = 0, most: float = inf, *, whole: bool = False
) -> None:
    """Refuse an option that is no finite number from `least` to `most`."""
    is_number = isinstance(value, Integral if whole else Real)
    if not (is_number and least <= value <= most and value != inf):
        kind = "whole" if whole else "finite"
        upper = f" to {most:g}" if most < inf else ""
        raise InputError(f"{name} must be a {kind} number from {least:g}{upper}, not {value!r}")
