"""Checking what an estimator is given."""

import logging
from collections.abc import Iterable, Sequence
from math import inf, isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import column_or_1d

from treekernels.defaults import Comparing
from treekernels.kernels.algebra import require_kernel
from treekernels.kernels.partial_tree import CSPTK
from treekernels.space.word_space import WordSpace
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError

log = logging.getLogger(__name__)


def texts_of(X: Any) -> list[Any]:
    """From a list, a Series, or an array or DataFrame of one column."""
    if isinstance(X, str | Tree):
        raise TypeError(f"X must be a list of texts or trees, not one {type(X).__name__}")
    return _cells(X, 1) if getattr(X, "ndim", 1) == 2 else list(X)


def pairs_of(X: Any) -> list[Any]:
    """All texts, a pair's adjacent. From a list of pairs, or two columns."""
    if getattr(X, "ndim", 1) == 2:
        return _cells(X, 2)
    pairs = list(X)
    for index, pair in enumerate(pairs):
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise InputError(f"X[{index}] is not a pair of texts or trees")
    return [item for pair in pairs for item in pair]


def _cells(table: Any, width: int) -> list[Any]:
    if table.shape[1] != width:
        raise InputError(f"X must have {width} column(s), not {table.shape[1]}")
    return list(np.asarray(table, object).ravel())


def targets_of(y: Any, rows: int) -> np.ndarray:
    targets = column_or_1d(y, warn=True)
    if len(targets) != rows or not rows:
        raise InputError(f"X has {rows} row(s), and y has {len(targets)}")
    given = np.asarray(y, object).ravel()  # among strings, numpy would make NaN a word
    for index, target in enumerate(given):
        number = isinstance(target, Real | np.bool_) and isfinite(target)
        if not (number or isinstance(target, str)):
            raise InputError(f"y[{index}] is {target!r}")
        if isinstance(target, str) != isinstance(given[0], str):
            raise InputError(f"y mixes numbers and strings: {given[0]!r} and {target!r}")
    return targets


def classes_of(y: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each row's index among them."""
    targets = targets_of(y, rows)
    if targets.dtype.kind == "f" and type_of_target(targets) == "continuous":
        raise InputError("y holds scores, not classes")
    classes, indices = np.unique(targets, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"y has only one class, {classes.tolist()[0]!r}")
    return classes, indices


def candidates(name: str, values: Any, *, zero: bool = False) -> list[float]:
    listed = list(values) if isinstance(values, Iterable) else [values]
    usable = [isinstance(v, Real) and 0 <= float(v) < inf and (zero or v != 0) for v in listed]
    if not usable or not all(usable):
        least = "from 0" if zero else "above 0"
        raise InputError(f"{name} must be a number {least}, or several; got {values!r}")
    return list(map(float, listed))


def whole_number(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number from {least}, not {value!r}")
    return int(value)


def comparing(kernel: Any, form: str | None, forms: tuple[str, str]) -> Comparing:
    """Without a `form`, the second of `forms` if a CSPTK is there to use it, or else the first."""
    parts = require_kernel(kernel)._leaves()
    if any(part._WANTS_WORD_ORDER for part in parts):
        forms = "grct", "cgrct"
    return kernel, form or forms[any(isinstance(part, CSPTK) for part in parts)]


def warn_of_unknown_words(kernels: Sequence[Comparing], forests: Sequence[list[Tree]]) -> None:
    """A space of another language would quietly leave a PTK."""
    for (kernel, _), trees in zip(kernels, forests, strict=True):
        words = [node.label for tree in trees[:500] for node in tree.nodes() if node.kind == "LEX"]
        spaces = (getattr(part, "space", None) for part in kernel._leaves())
        for space in (space for space in spaces if isinstance(space, WordSpace)):
            known = sum(word in space for word in words)
            if not words:
                log.warning("These trees have no LEX nodes, so the word space is not used")
            elif known < len(words) / 2:
                log.warning("The word space knows %.0f%% of the words", 100 * known / len(words))
