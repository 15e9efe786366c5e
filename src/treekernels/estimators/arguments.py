"""What an estimator is given, checked and converted: its parameters, X, y, weights and groups."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import fields, is_dataclass, replace
from math import inf, isfinite
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_random_state, column_or_1d

from treekernels.data.datasets import gold_array
from treekernels.learning.metrics import CLASS_METRICS
from treekernels.models.parser import require_parser
from treekernels.trees.tokens import tagged
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError, located, whole_number


class Estimator(BaseEstimator):
    """The base of all our estimators, whose kernels' options are parameters, as `kernel__lam`.

    Kernels are immutable, so setting an option replaces the kernel.
    """

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own = super().get_params(deep=False)
        return dict(item for name in own for item in _flat(name, own[name])) if deep else own

    def set_params(self, **params: Any) -> Self:
        super().set_params(**{key: value for key, value in params.items() if "__" not in key})
        for key in sorted(key for key in params if "__" in key):
            if key not in self.get_params():
                nested = ", ".join(known for known in self.get_params() if "__" in known)
                raise InputError(f"there is no parameter {key!r}; the nested ones are {nested}")
            name, *path = key.split("__")
            setattr(self, name, _replaced(getattr(self, name), path, params[key]))
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True  # as CountVectorizer
        return tags


def _flat(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    yield name, value
    for field in fields(value) if is_dataclass(value) else ():
        yield from _flat(f"{name}__{field.name}", getattr(value, field.name))


def _replaced(whole: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    return replace(whole, **{path[0]: _replaced(getattr(whole, path[0]), path[1:], value)})


def overrides_of(parameters: Mapping[str, Any], scored: bool) -> dict[str, Any]:
    """Check an estimator's parameters, and return those that are set as `resolve` names them."""
    overrides: dict[str, Any] = {}
    for name, value in ((k, v) for k, v in parameters.items() if v is not None):
        if name in ("C", "epsilon", "gamma"):  # a gamma of 0 is an SVR's linear kernel
            overrides[name] = _candidates(name, value, zero=scored and name != "C")
        elif name == "folds":
            overrides[name] = whole_number(name, value, 2)
        elif name == "random_state":
            overrides["seed"] = seed_of(value)
        elif name == "landmarks":
            overrides[name] = value if value == "auto" else whole_number(name, value, 1)
        elif name == "class_names":
            overrides[name] = _names_by_label(value)
        elif name == "parser":
            overrides[name] = require_parser(value)
        elif name == "metric" and value not in CLASS_METRICS:
            raise InputError(f"metric is one of {', '.join(CLASS_METRICS)}, not {value!r}")
        elif name == "class_weight" and isinstance(value, Mapping):
            _candidates("each class_weight", value.values(), zero=True)
        elif name == "class_weight" and value != "balanced":
            raise InputError(f"class_weight is 'balanced' or a dict, not {value!r}")
        elif name == "abstain" and not isinstance(value, Real):
            raise InputError(f"abstain is a share, such as 0.05, not {value!r}")
        if name in ("form", "collapsed", "metric", "class_weight", "abstain"):
            overrides[name] = value
    return overrides


def _candidates(name: str, values: Any, *, zero: bool) -> list[float]:
    """Check one or several values of a setting, and list them. `zero` allows 0."""
    listed = list(values) if isinstance(values, Iterable) else [values]
    usable = [isinstance(v, Real) and 0 <= float(v) < inf and (zero or v != 0) for v in listed]
    if not usable or not all(usable):
        least = "from 0" if zero else "above 0"
        raise InputError(f"{name} must be a number {least}, or several; got {values!r}")
    return list(map(float, listed))


def _names_by_label(names: Any) -> dict[Any, str]:
    """Check `class_names`, and turn a list into a dict from 0, 1 and so on."""
    if isinstance(names, Iterable) and not isinstance(names, str | Set):
        by_label = dict(names.items() if isinstance(names, Mapping) else enumerate(names))
        if all(isinstance(name, str) for name in by_label.values()):
            return by_label
    raise InputError(f"class_names must be a list or a dict of strings, not {names!r:.60}")


def seed_of(random_state: Any) -> int:
    """Return a seed as it is, or draw one from a generator. None stands for numpy's global one."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    return whole_number("random_state", random_state, 0)


def texts_of(X: Any) -> list[Any]:
    """List the texts of a list, a Series, or an array or DataFrame with one column."""
    if isinstance(X, str | Tree):
        raise TypeError(f"X must be a list of texts or trees, not one {type(X).__name__}")
    return _cells(X, 1) if getattr(X, "ndim", 1) == 2 else list(X)


def listed_pairs(X: Any) -> list[Any]:
    """Flatten a list of pairs, or a table with two columns, into one list of texts."""
    if getattr(X, "ndim", 1) == 2:
        return _cells(X, 2)
    pairs = list(X)
    for index, pair in enumerate(pairs):
        if not _is_row(pair) or len(pair) != 2:
            raise InputError(f"X[{index}] is not a pair of texts or trees")
    return [item for pair in pairs for item in pair]


def relations_of(X: Any) -> list[str]:
    """List relations as tagged texts. A row may also be a text with two spans or four offsets."""
    spans = getattr(X, "ndim", 1) == 2 and X.shape[1] > 1
    rows = np.asarray(X, object).tolist() if spans else texts_of(X)
    for index, row in enumerate(rows):
        if not isinstance(row, str):
            with located(f"X[{index}]"):
                cells: list[Any] = list(row) if _is_row(row) and len(row) else [None]
                text, edges = cells[0], cells[1:]
                if not isinstance(text, str) or len(edges) not in (2, 4):
                    raise InputError("expected a text with tags, or a text and two spans")
                first, second = edges if len(edges) == 2 else (edges[:2], edges[2:])
                rows[index] = tagged(
                    text, *(tuple(e) if _is_row(e) else e for e in (first, second))
                )
    return rows


def _is_row(value: Any) -> bool:
    return isinstance(value, tuple | list) or getattr(value, "ndim", 0) == 1


def _cells(table: Any, width: int) -> list[Any]:
    if table.shape[1] != width:
        raise InputError(f"X must have {width} column(s), not {table.shape[1]}")
    return list(np.asarray(table, object).ravel())


def indicators_of(y: Any) -> np.ndarray | None:
    """Return y as a matrix if it has a column of 0 and 1 for each label, and otherwise None."""
    if getattr(y, "ndim", 1) == 2 and y.shape[1] > 1:
        if not np.isin(matrix := y.toarray() if hasattr(y, "toarray") else y, (0, 1)).all():
            raise InputError("y has several columns, so it must hold only 0 and 1")
        return np.asarray(matrix)
    rows = _collections(y)
    if len(widths := set(map(len, rows))) == 1 and min(widths) > 1 and all(map(_is_row, rows)):
        return np.array(rows) if all(x in (0, 1) for row in rows for x in row) else None
    return None


def _collections(y: Any) -> list[Any]:
    """Return the rows of y if they are lists, tuples, sets or arrays, and otherwise nothing."""
    rows = list(y) if isinstance(y, Iterable) and getattr(y, "ndim", 1) == 1 else []
    others = [at for at, row in enumerate(rows) if not (_is_row(row) or isinstance(row, Set))]
    if 0 < len(others) < len(rows):
        raise InputError(f"y[{others[0]}] is {rows[others[0]]!r}, but other rows have lists")
    return [] if others else rows


def label_sets_of(y: Any, rows: int) -> np.ndarray | None:
    """Read each row's labels from an indicator matrix or collections. None if y is neither."""
    matrix = indicators_of(y)
    if not (sets := _collections(y) if matrix is None else list(map(np.flatnonzero, matrix))):
        return None
    if len(sets) != rows:
        raise InputError(f"X has {rows} row(s), and y has {len(sets)}")
    if len({isinstance(label, str) for own in sets for label in own}) > 1:
        raise InputError("y mixes numbers and strings")
    return gold_array((tuple(np.unique(list(own)).tolist()) for own in sets), sets=True)


def gold_of(y: Any, rows: int, scored: bool) -> np.ndarray:
    """Check y, and return each row's score, class or tuple of labels."""
    column = (own := _collections(y)) and all(_is_row(row) and len(row) == 1 for row in own)
    if not (scored or column) and (sets := label_sets_of(y, rows)) is not None:
        if len(set(sets)) < 2:
            raise InputError("the rows of y all have the same labels")
        return sets
    targets = column_of(y, rows, scored)
    if not scored and len(set(labels := targets.tolist())) < 2:
        raise InputError(f"y has only one class, {labels[0]!r}")
    return targets


def column_of(y: Any, rows: int, scored: bool) -> np.ndarray:
    """Check that y has one score or one class for each row, and return those."""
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
    if scored:
        if isinstance(targets[0], str):
            raise InputError("y holds text, not scores")
        return targets.astype(float)
    if targets.dtype.kind == "f" and type_of_target(targets) == "continuous":
        raise InputError("y holds scores, not classes: its values are continuous")
    return targets


def sample_weights_of(sample_weight: Any, rows: int) -> np.ndarray | None:
    """Check `sample_weight`, and return it as an array."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, float)
    if weights.shape != (rows,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"sample_weight must be {rows} finite numbers, none of them negative")
    if not weights.any():
        raise InputError("sample_weight is zero for every row")
    return weights


def groups_of(groups: Any, rows: int) -> np.ndarray | None:
    """Check that each row has a group, and return the groups as an array."""
    if groups is None:
        return None
    import pandas as pd

    if (groups := np.asarray(groups, object)).shape != (rows,):
        raise InputError(f"groups must have one value for each of the {rows} rows")
    if (missing := pd.isna(groups)).any():
        raise InputError(f"groups[{missing.argmax()}] is missing")
    return groups
