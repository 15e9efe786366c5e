"""Searching many settings, one at a time, and judging each on training rows alone."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from treekernels.learning.calibration import Sigmoid
from treekernels.learning.classification import one_against_rest
from treekernels.learning.metrics import measure
from treekernels.learning.validation import GroundTruth

log = logging.getLogger(__name__)

ROUNDS = 2
JUDGING_C = 10.0
SOFTNESS = 0.2  # of the step from right to wrong, in the SVM's margins

Settings = dict[str, Any]


def coordinate_search(
    start: Settings, grid: Mapping[str, Sequence], loss: Callable[[Any], float]
) -> Settings:
    """Move each setting along its sorted values for as long as the loss falls."""

    @cache
    def loss_at(values: tuple[Any, ...]) -> float:
        settings = dict(zip(start, values, strict=True))
        tried = ", ".join(f"{name} = {value}" for name, value in settings.items())
        log.info("Tuning: a loss of %.5f with %s", found := loss(settings), tried)
        return found if np.isfinite(found) else np.inf

    best = dict(start)
    for name in list(grid) * ROUNDS:
        line = sorted({*grid[name], start[name]}, key=_order)
        at = line.index(best[name])
        for onward in (line[at + 1 :], line[:at][::-1]):
            for value in onward:
                moved = best | {name: value}
                if loss_at(tuple(moved.values())) >= loss_at(tuple(best.values())):
                    break
                best[name] = value
            if best[name] != line[at]:
                break
    return best


def _order(value: float | None) -> tuple[bool, float]:
    """Sort a setting's values with negative ones last, as such layers count from the end."""
    return (False, -np.inf) if value is None else (value < 0, value)


def soft_errors(gram: np.ndarray, truth: GroundTruth) -> float:
    """Compute an SVM's held-out error rate, where a near miss counts in part.

    Counting whole errors would make the search follow a few rows' luck.
    """
    from treekernels.learning.smo import svm_path

    classes, own = truth.classes, truth.class_index
    if len(classes) < 2:
        return 0.0
    rows = np.arange(len(own))
    [fits] = svm_path(gram, one_against_rest(truth)[:, : -len(classes)], [JUDGING_C])
    decisions = fits.decisions.reshape(len(own), -1, len(classes))[rows, truth.fold]
    right, decisions[rows, own] = decisions[rows, own], -np.inf
    return float(Sigmoid(1 / SOFTNESS, 0)(decisions.max(axis=1) - right).mean())


def correlation_loss(values: np.ndarray, truth: GroundTruth) -> float:
    """Compute 1 - r between pairs' kernel values and their scores, or their classes' means."""
    gold = truth.gold
    if not truth.scored:
        own = truth.class_index
        gold = (np.bincount(own, values) / np.bincount(own))[own]
    return 1 - measure("pearson", gold, values)
