"""Metrics for classes, scores and rankings, with bootstrap intervals and paired tests."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from treekernels.utils.progress import progress

CLASS_METRICS = ("accuracy", "macro_f1", "mcc", "relation_f1")
RANK_METRICS = ("map", "mrr")
PERCENTAGES = (*CLASS_METRICS, "micro_f1")  # the last is for sets of labels
NO_RELATION = {"other", "none", "no_relation", "no relation", "norelation", "na", "false", "0"}
RESAMPLES = 10_000
BATCH_CELLS = 15_000  # rows drawn at a time: few enough for the cache

_DIRECTION = re.compile(r"\s*\(e[12],\s*e[12]\)$", re.IGNORECASE)


class Score(NamedTuple):
    """A metric's value and its 95% interval."""

    value: float
    ci_low: float
    ci_high: float


class PairedTest(NamedTuple):
    """The difference between two models' scores, and how likely it is by chance."""

    model: str
    other: str
    difference: float
    p: float  # two-sided


class ClassScores(NamedTuple):
    """One label's counts, and its rates in percent. A rate without any rows is NaN."""

    label: Any
    rows: int  # that have the label
    predicted: int  # rows that were given it
    right: int  # rows that are both

    @property
    def precision(self) -> float:
        return 100 * self.right / self.predicted if self.predicted else np.nan

    @property
    def recall(self) -> float:
        return 100 * self.right / self.rows if self.rows else np.nan

    @property
    def f1(self) -> float:
        return 200 * self.right / (self.rows + self.predicted)


def class_scores(gold: Iterable[Any], predicted: Iterable[Any]) -> dict[Any, ClassScores]:
    """Score each label that a row has or was given. A row has one label, or a tuple of them."""
    rows, given, right = Counter[Any](), Counter[Any](), Counter[Any]()
    for both in zip(gold, predicted, strict=True):
        true, own = ({*each} if isinstance(each, tuple) else {each} for each in both)
        rows.update(true)
        given.update(own)
        right.update(true & own)
    labels = sorted(rows | given, key=lambda x: (isinstance(x, str), x))  # unseen ones may be text
    return {x: ClassScores(x, rows[x], given[x], right[x]) for x in labels}


def metric_of_counts(
    metric: str, classes: np.ndarray, right: np.ndarray, gold: np.ndarray, given: np.ndarray
) -> np.ndarray:
    """Compute a class metric from each class's numbers of right, gold and predicted rows."""
    if metric == "relation_f1":
        merged = _relations(classes)
        return metric_of_counts("macro_f1", classes, right @ merged, gold @ merged, given @ merged)
    rows, hits = gold.sum(axis=-1, dtype=float), right.sum(axis=-1)
    if metric == "macro_f1":  # over the classes that occur
        f1 = 2 * right / np.maximum(gold + given, 1)
        return 100 * f1.sum(axis=-1) / np.maximum(np.count_nonzero(gold + given, axis=-1), 1)
    if metric == "mcc":
        spread = (rows**2 - np.vecdot(gold, gold)) * (rows**2 - np.vecdot(given, given))
        return 100 * (hits * rows - np.vecdot(gold, given)) / np.sqrt(np.maximum(spread, 1))
    return 100 * hits / rows


def _relations(classes: np.ndarray) -> np.ndarray:
    """Map classes to relations by a 0/1 matrix. Two directions are one, and "Other" has none."""
    names = [_DIRECTION.sub("", str(label)) for label in classes.tolist()]
    relations = sorted({name for name in names if name.casefold() not in NO_RELATION})
    return np.equal.outer(names, np.array(relations, str)).astype(float)


def _counter(gold: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, Callable[..., Any]]:
    """List the classes, and make a function from draws of rows to each class's three counts."""
    classes, numbers = np.unique(np.concatenate([gold, predicted]), return_inverse=True)
    own, given = np.split(numbers, 2)

    def counts(rows: np.ndarray) -> list[np.ndarray]:
        draws, shape = np.atleast_2d(rows), (*rows.shape[:-1], len(classes))
        first = len(classes) * np.arange(len(draws))[:, None]
        cells = own[draws] + first, given[draws] + first
        each = cells[0][cells[0] == cells[1]], *cells
        return [np.bincount(c.ravel(), minlength=np.prod(shape)).reshape(shape) for c in each]

    return classes, counts


def pearson(gold: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Correlate along the last axis. The result is NaN where either side is constant."""
    varied = (np.ptp(gold, axis=-1) != 0) & (np.ptp(predicted, axis=-1) != 0)
    x, y = (side - side.mean(axis=-1, keepdims=True) for side in (gold, predicted))
    return np.vecdot(x, y) / np.where(varied, np.sqrt(np.vecdot(x, x) * np.vecdot(y, y)), np.nan)


def _ranker(values: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Make a function from draws of rows to mid-ranks. It counts, since sorting is slow."""
    distinct, own = np.unique(values, return_inverse=True)

    def ranks(rows: np.ndarray) -> np.ndarray:
        draws = np.atleast_2d(rows)
        cells = own[draws] + len(distinct) * np.arange(len(draws))[:, None]
        counts = np.bincount(cells.ravel())
        # Each draw's ranks go on from the last one's, which a correlation does not see.
        return (counts.cumsum() - counts / 2)[cells].reshape(rows.shape)

    return ranks


def measure(metric: str, gold: np.ndarray, predicted: np.ndarray, queries: Any = None) -> float:
    """Compute a metric on all rows. For a ranking, `queries` has each row's query."""
    on_draw, size = _on_draws(metric, gold, predicted, queries)
    return float(on_draw(np.arange(size))) if size else np.nan


def score(
    metric: str, gold: np.ndarray, predicted: np.ndarray, seed: int, queries: Any = None
) -> Score:
    """Compute a metric with its 95% bootstrap interval, over rows or else queries."""
    values = _resampled(*_on_draws(metric, gold, predicted, queries), seed)
    values = values[~np.isnan(values)]
    low, high = np.percentile(values, [2.5, 97.5]) if len(values) else (np.nan, np.nan)
    return Score(measure(metric, gold, predicted, queries), float(low), float(high))


def paired_tests(
    metric: str,
    gold: np.ndarray,
    predicted: Mapping[str, np.ndarray],
    seed: int,
    queries: Any = None,
) -> list[PairedTest]:
    """Compare each two models both ways round, by McNemar's exact test or a paired bootstrap."""
    from scipy.stats import binom

    def sample(own: np.ndarray) -> np.ndarray:
        if metric == "accuracy":
            return gold == own
        return _resampled(*_on_draws(metric, gold, own, queries), seed)

    def one_sided(a: np.ndarray, b: np.ndarray) -> float:
        tied = np.isclose(a, b, rtol=1e-9, atol=0)  # or rounding would pick a winner
        wins, losses, ties = (a > b)[~tied].sum(), (a < b)[~tied].sum(), tied.sum()
        if metric == "accuracy":
            return binom.cdf(min(wins, losses), wins + losses, 0.5)
        return (min(wins, losses) + ties + 1) / (wins + losses + ties + 1)

    values = {model: measure(metric, gold, own, queries) for model, own in predicted.items()}
    samples = {model: sample(own) for model, own in predicted.items()}
    return [
        PairedTest(a, b, values[a] - values[b], min(2 * one_sided(samples[a], samples[b]), 1.0))
        for a, b in permutations(predicted, 2)
    ]


def _on_draws(
    metric: str, gold: np.ndarray, predicted: np.ndarray, queries: Any
) -> tuple[Callable[[Any], np.ndarray], int]:
    """Make the metric a function of drawn rows or queries, and count those to draw from."""
    if metric in RANK_METRICS:
        each = query_scores(metric, gold, predicted, queries)
        return lambda drawn: each[drawn].mean(axis=-1), len(each)
    if metric == "micro_f1":
        both = zip(map(set, gold), map(set, predicted), strict=True)
        hits, sizes = np.array([(len(a & b), len(a) + len(b)) for a, b in both]).T
        return lambda rows: 200 * hits[rows].sum(-1) / np.maximum(sizes[rows].sum(-1), 1), len(gold)
    if metric == "accuracy":
        right = gold == predicted  # once, since comparing text is slow
        return lambda rows: 100 * right[rows].mean(axis=-1), len(gold)
    if metric in CLASS_METRICS:
        classes, counts = _counter(gold, predicted)
        return lambda rows: metric_of_counts(metric, classes, *counts(rows)), len(gold)
    if metric == "mae":
        errors = abs(gold - predicted)
        return lambda rows: errors[rows].mean(axis=-1), len(gold)
    drawn = {"pearson": lambda side: side.take, "spearman": _ranker}[metric]
    x, y = drawn(gold), drawn(predicted)
    return lambda rows: pearson(x(rows), y(rows)), len(gold)


def _resampled(on_draws: Callable[[Any], np.ndarray], size: int, seed: int) -> np.ndarray:
    """Compute a metric on each bootstrap draw. One seed gives every model the same draws."""
    if not size:
        return np.empty(0)
    random, batch = np.random.default_rng(seed), max(1, BATCH_CELLS // size)
    starts = progress(range(0, RESAMPLES, batch), "Resampling", unit=" batches")
    shapes = ((min(batch, RESAMPLES - done), size) for done in starts)
    return np.concatenate([on_draws(random.integers(size, size=shape)) for shape in shapes])


def rows_by_key(keys: Iterable[Hashable]) -> list[np.ndarray]:
    """Group the indices of the rows that have equal keys, such as a query."""
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return list(map(np.array, rows.values()))


def ranks(scores: np.ndarray, queries: Iterable[Hashable]) -> np.ndarray:
    """Rank each query's rows from 1, highest score first. Of equal scores, the earlier wins."""
    places = np.empty(len(scores), int)
    for rows in rows_by_key(queries):
        places[rows[np.argsort(-scores[rows], kind="stable")]] = np.arange(1, len(rows) + 1)
    return places


def is_relevant(gold: np.ndarray, queries: Iterable[Hashable]) -> np.ndarray:
    """Mark the rows above their query's mean score or, if its scores are equal, the mean of all."""
    means = np.full(len(gold), gold.mean())
    for rows in rows_by_key(queries):
        if np.ptp(gold[rows]):
            means[rows] = gold[rows].mean()
    return gold > means


def query_scores(
    metric: str, gold: np.ndarray, predicted: np.ndarray, queries: Iterable[Hashable]
) -> np.ndarray:
    """Compute each query's average precision or reciprocal rank.

    Only queries with both relevant and other candidates count. A tie counts against the model,
    since files often list their relevant candidates first.
    """
    relevant, scores = is_relevant(gold, queries), []
    for rows in rows_by_key(queries):
        in_order = relevant[rows][np.lexsort((relevant[rows], -predicted[rows]))]
        if 0 < len(places := np.flatnonzero(in_order) + 1) < len(rows):
            precisions = np.arange(1, len(places) + 1) / places
            scores.append(precisions.mean() if metric == "map" else precisions[0])
    return np.array(scores)
