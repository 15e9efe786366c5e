"""Checks of what a user gives a kernel: trees, pairs, numeric options and a node similarity."""

from collections.abc import Callable, Iterable, Sequence
from math import inf
from numbers import Integral, Real
from threading import RLock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from treekernels.trees.forest import Forest
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError

Pair = tuple[Tree, Tree]
Similarity = Callable[[list[str], list[str]], ArrayLike]

ROUNDING = 1e-4
_one_at_a_time = RLock()  # a similarity may not be safe in threads, as NLTK's WordNet is not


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


def checked_similarity(similarity: Similarity, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Call a user's similarity on two columns of words, and refuse a matrix that cannot be one."""
    a, b = x[:, 0].tolist(), y[:, 0].tolist()
    with _one_at_a_time:
        found: Any = similarity(a, b)

    def refused(fault: str) -> InputError:
        return InputError(f"the similarity {name_of(similarity)} must {fault}")

    try:
        values = np.require(dense(found), np.float32, ["C", "W"])  # or numba would compile again
    except (TypeError, ValueError):
        raise refused(f"return a matrix of numbers, not {found!r:.60}") from None
    if values.shape != (len(x), len(y)):
        raise refused(f"give {len(x)} x {len(y)} values for so many words, not {values.shape}")
    if not -1 - ROUNDING <= values.min() <= values.max() <= 1 + ROUNDING:  # NaN fails too
        i, j = np.argwhere(~(abs(values) <= 1 + ROUNDING))[0]
        raise refused(f"be from -1 to 1, but is {values[i, j]:g} for {x[i, 0]!r} and {y[j, 0]!r}")
    if a == b and (uneven := abs(values - values.T) > ROUNDING).any():
        i, j = np.argwhere(uneven)[0]
        raise refused(f"be symmetric, but is not for {x[i, 0]!r} and {y[j, 0]!r}")
    return values


def dense(matrix: Any) -> Any:
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


def name_of(function: object) -> str:
    """The name by which an error calls a user's function."""
    return getattr(function, "__name__", type(function).__name__)
