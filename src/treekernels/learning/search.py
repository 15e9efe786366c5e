"""Cross-validation: the folds, and the choice among settings."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from treekernels.errors import InputError


class Trial(NamedTuple):
    settings: dict[str, float]
    held_out: np.ndarray  # each row's prediction by a model that did not see its fold
    capped: int
    model: Any = None  # from all rows, if that came at no cost


def check_gold(labels: Sequence[Any], groups: Sequence[str | int]) -> None:
    """Of classes or of scores. A class with one text cannot be both learnt and tested."""
    if isinstance(labels[0], float):
        if len(set(labels)) < 2:
            raise InputError("the training pairs all have the same score")
        return
    sizes = Counter(label for label, _ in dict.fromkeys(zip(labels, groups, strict=True)))
    if len(sizes) < 2:
        raise InputError(f"the training rows have only one class, {labels[0]!r}")
    if rare := [label for label, size in sizes.items() if size < 2]:
        others = f", like {len(rare) - 1} more of the {len(sizes)} classes" * (len(rare) > 1)
        raise InputError(
            f"the class {rare[0]!r} has 1 distinct example{others}; each needs two or more"
        )


def class_folds(
    labels: np.ndarray, groups: Sequence[str | int], folds: int, seed: int
) -> np.ndarray:
    """Each row's fold, with the classes spread evenly. Few rows get fewer folds."""
    largest = np.unique(labels, return_counts=True)[1].max()
    if largest < 2:
        return plain_folds(groups, folds, seed)
    count = min(_possible(groups, folds), largest)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of small classes
        splits = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
        return _numbered(splits.split(labels, labels, groups), len(labels))


def plain_folds(groups: Sequence[str | int], folds: int, seed: int) -> np.ndarray:
    splits = GroupKFold(_possible(groups, folds), shuffle=True, random_state=seed)
    return _numbered(splits.split(groups, groups=groups), len(groups))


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
