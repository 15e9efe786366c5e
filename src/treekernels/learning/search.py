"""Cross-validation: the folds, and the choice among settings."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from treekernels.utils.errors import InputError


class Trial(NamedTuple):
    settings: dict[str, float]
    held_out: np.ndarray  # each row's prediction by a model that did not see its fold
    capped: int
    model: Any = None  # from all rows, if that came at no cost


def class_folds(
    labels: np.ndarray, groups: Sequence[str | int], folds: int, seed: int
) -> np.ndarray:
    """Each row's fold, with the classes spread evenly. Few rows get fewer folds."""
    largest = np.unique(labels, return_counts=True)[1].max()
    if largest < 2:
        return plain_folds(groups, folds, seed)
    count = min(_possible(groups, folds), largest)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of small classes
        splits = StratifiedGroupKFold(count, shuffle=True, random_state=seed % 2**32)
        return _numbered(splits.split(labels, labels, _in_order(groups)), len(labels))


def folds_for(gold: np.ndarray, groups: Sequence[str | int], folds: int, seed: int) -> np.ndarray:
    """For scores or for classes."""
    if gold.dtype.kind == "f":
        return plain_folds(groups, folds, seed)
    return class_folds(gold, groups, folds, seed)


def plain_folds(groups: Sequence[str | int], folds: int, seed: int) -> np.ndarray:
    splits = GroupKFold(_possible(groups, folds), shuffle=True, random_state=seed % 2**32)
    return _numbered(splits.split(groups, groups=_in_order(groups)), len(groups))


def _in_order(groups: Sequence[str | int]) -> list[int]:
    """scikit-learn sorts the groups, so their names would change the folds."""
    numbers: dict[str | int, int] = {}
    return [numbers.setdefault(group, len(numbers)) for group in groups]


def _possible(groups: Sequence[str | int], folds: int) -> int:
    if (distinct := len(set(groups))) < 2:
        raise InputError("the training rows are all alike")
    return min(distinct, folds)


def _numbered(splits: Iterable[tuple[np.ndarray, np.ndarray]], rows: int) -> np.ndarray:
    fold = np.empty(rows, int)
    for index, held in enumerate(held for _, held in splits if len(held)):
        fold[held] = index
    return fold


def choose(
    trials: Sequence[Trial], losses: np.ndarray, fold: np.ndarray
) -> tuple[Trial, np.ndarray]:
    """The first trial of least loss, and held-out predictions that do not flatter that choice.

    `losses` has shape (trials, rows). Each fold is predicted by the trial that is best on the rest.
    """
    held_out = trials[0].held_out.copy()
    for held in fold == np.unique(fold)[:, None]:
        held_out[held] = trials[losses[:, ~held].sum(axis=1).argmin()].held_out[held]
    return trials[losses.sum(axis=1).argmin()], held_out
