"""Accuracy, macro-F1, MCC and correlations, with bootstrap intervals and paired tests."""

from collections.abc import Callable, Mapping
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

CLASS_METRICS = ("accuracy", "macro_f1", "mcc")  # all times 100
RESAMPLES = 10_000
BATCH_CELLS = 15_000  # rows drawn at a time: few enough for the cache


class Score(NamedTuple):
    value: float
    ci_low: float
    ci_high: float


class PairedTest(NamedTuple):
    model: str
    other: str
    difference: float
    p: float  # two-sided


def accuracy(right: np.ndarray) -> np.ndarray:
    return 100 * right.mean(axis=-1)


def of_counts(metric: str, right: np.ndarray, gold: np.ndarray, said: np.ndarray) -> np.ndarray:
    """From each class's rows that are right, that have it, and that were given it."""
    rows, hits = gold.sum(axis=-1, dtype=float), right.sum(axis=-1)
    if metric == "macro_f1":  # over the classes that occur
        f1 = 2 * right / np.maximum(gold + said, 1)
        return 100 * f1.sum(axis=-1) / np.count_nonzero(gold + said, axis=-1)
    if metric == "mcc":
        spread = (rows**2 - np.vecdot(gold, gold)) * (rows**2 - np.vecdot(said, said))
        return 100 * (hits * rows - np.vecdot(gold, said)) / np.sqrt(np.maximum(spread, 1))
    return 100 * hits / rows


def class_counts(gold: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, Callable[..., Any]]:
    """The classes, and a function that gives the arguments of `of_counts` for draws of rows."""
    classes, numbers = np.unique(np.concatenate([gold, predicted]), return_inverse=True)
    own, said = np.split(numbers, 2)

    def counts(rows: np.ndarray) -> list[np.ndarray]:
        draws, shape = np.atleast_2d(rows), (*rows.shape[:-1], len(classes))
        first = len(classes) * np.arange(len(draws))[:, None]
        cells = own[draws] + first, said[draws] + first
        each = cells[0][cells[0] == cells[1]], *cells
        return [np.bincount(c.ravel(), minlength=np.prod(shape)).reshape(shape) for c in each]

    return classes, counts


def pearson(gold: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Along the last axis; NaN where either side is constant."""
    varied = (np.ptp(gold, axis=-1) != 0) & (np.ptp(predicted, axis=-1) != 0)
    x, y = (side - side.mean(axis=-1, keepdims=True) for side in (gold, predicted))
    return np.vecdot(x, y) / np.where(varied, np.sqrt(np.vecdot(x, x) * np.vecdot(y, y)), np.nan)


def spearman(gold: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    from scipy.stats import rankdata

    return pearson(rankdata(gold, axis=-1), rankdata(predicted, axis=-1))


def measure(metric: str, gold: np.ndarray, predicted: np.ndarray) -> float:
    return float(_on_rows(metric, gold, predicted)(np.arange(len(gold))))


def score(metric: str, gold: np.ndarray, predicted: np.ndarray, seed: int) -> Score:
    """The metric, and the middle 95% of its values over test rows drawn with replacement."""
    values = _resampled(metric, gold, predicted, seed)
    values = values[~np.isnan(values)]
    low, high = np.percentile(values, [2.5, 97.5]) if len(values) else (np.nan, np.nan)
    return Score(measure(metric, gold, predicted), float(low), float(high))


def paired_tests(
    metric: str, gold: np.ndarray, predicted: Mapping[str, np.ndarray], seed: int
) -> list[PairedTest]:
    """For each two models, both ways round: McNemar's exact test, or else a paired bootstrap."""
    from scipy.stats import binom

    values = {model: measure(metric, gold, own) for model, own in predicted.items()}
    samples = {
        model: gold == own if metric == "accuracy" else _resampled(metric, gold, own, seed)
        for model, own in predicted.items()
    }

    def one_sided(a: np.ndarray, b: np.ndarray) -> float:
        wins, losses, ties = (a > b).sum(), (a < b).sum(), (a == b).sum()
        if metric == "accuracy":
            return binom.cdf(min(wins, losses), wins + losses, 0.5)
        return (min(wins, losses) + ties + 1) / (wins + losses + ties + 1)

    return [
        PairedTest(a, b, values[a] - values[b], min(2 * one_sided(samples[a], samples[b]), 1.0))
        for a, b in permutations(predicted, 2)
    ]


def _on_rows(metric: str, gold: np.ndarray, predicted: np.ndarray) -> Callable[[Any], np.ndarray]:
    if metric in ("macro_f1", "mcc"):
        counts = class_counts(gold, predicted)[1]
        return lambda rows: of_counts(metric, *counts(rows))
    right = gold == predicted  # once, since comparing text is slow
    return {
        "accuracy": lambda rows: accuracy(right[rows]),
        "pearson": lambda rows: pearson(gold[rows], predicted[rows]),
        "spearman": lambda rows: spearman(gold[rows], predicted[rows]),
    }[metric]


def _resampled(metric: str, gold: np.ndarray, predicted: np.ndarray, seed: int) -> np.ndarray:
    """With one seed, every model gets the same draws of rows."""
    on_rows, size = _on_rows(metric, gold, predicted), len(gold)
    random, batch = np.random.default_rng(seed), max(1, BATCH_CELLS // size)
    shapes = ((min(batch, RESAMPLES - done), size) for done in range(0, RESAMPLES, batch))
    return np.concatenate([on_rows(random.integers(size, size=shape)) for shape in shapes])
