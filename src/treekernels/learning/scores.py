"""Accuracy and Pearson's r, with bootstrap intervals."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

RESAMPLES = 10_000


class Score(NamedTuple):
    value: float
    ci_low: float
    ci_high: float


def accuracy(gold: np.ndarray, predicted: np.ndarray) -> float:
    return 100 * float(np.mean(gold == predicted))


def pearson(gold: np.ndarray, predicted: np.ndarray) -> float:
    """NaN if either side is constant."""
    if not (np.ptp(gold) and np.ptp(predicted)):
        return np.nan
    x, y = gold - gold.mean(), predicted - predicted.mean()
    return float(x @ y / np.sqrt((x @ x) * (y @ y)))


METRICS: dict[str, Callable[[np.ndarray, np.ndarray], float]] = {
    "accuracy": accuracy,
    "pearson": pearson,
}


def score(metric: str, gold: np.ndarray, predicted: np.ndarray, seed: int) -> Score:
    """The metric, and the middle 95% of its values over test rows drawn with replacement."""
    measure, random = METRICS[metric], np.random.default_rng(seed)
    draws = (random.integers(len(gold), size=len(gold)) for _ in range(RESAMPLES))
    values = np.array([measure(gold[rows], predicted[rows]) for rows in draws])
    values = values[~np.isnan(values)]
    low, high = np.percentile(values, [2.5, 97.5]) if len(values) else (np.nan, np.nan)
    return Score(measure(gold, predicted), float(low), float(high))
