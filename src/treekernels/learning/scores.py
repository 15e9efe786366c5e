"""Accuracy and correlations, with bootstrap intervals."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

RESAMPLES = 10_000
BATCH_CELLS = 15_000  # rows drawn at a time: few enough for the cache


class Score(NamedTuple):
    value: float
    ci_low: float
    ci_high: float


def accuracy(right: np.ndarray) -> np.ndarray:
    return 100 * right.mean(axis=-1)


def pearson(gold: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Along the last axis; NaN where either side is constant."""
    varied = (np.ptp(gold, axis=-1) != 0) & (np.ptp(predicted, axis=-1) != 0)
    x, y = (side - side.mean(axis=-1, keepdims=True) for side in (gold, predicted))
    return np.vecdot(x, y) / np.where(varied, np.sqrt(np.vecdot(x, x) * np.vecdot(y, y)), np.nan)


def spearman(gold: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    from scipy.stats import rankdata

    return pearson(rankdata(gold, axis=-1), rankdata(predicted, axis=-1))


def score(metric: str, gold: np.ndarray, predicted: np.ndarray, seed: int) -> Score:
    """The metric, and the middle 95% of its values over test rows drawn with replacement."""
    right, size = gold == predicted, len(gold)  # once, since comparing text is slow
    measure: Callable[[np.ndarray], np.ndarray] = {
        "accuracy": lambda rows: accuracy(right[rows]),
        "pearson": lambda rows: pearson(gold[rows], predicted[rows]),
        "spearman": lambda rows: spearman(gold[rows], predicted[rows]),
    }[metric]
    random, batch = np.random.default_rng(seed), max(1, BATCH_CELLS // size)
    shapes = ((min(batch, RESAMPLES - done), size) for done in range(0, RESAMPLES, batch))
    values = np.concatenate([measure(random.integers(size, size=shape)) for shape in shapes])
    values = values[~np.isnan(values)]
    low, high = np.percentile(values, [2.5, 97.5]) if len(values) else (np.nan, np.nan)
    return Score(float(measure(np.arange(size))), float(low), float(high))
