"""The metrics, with bootstrap intervals and paired tests."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from treekernels.utils.progress import progress

CLASS_METRICS = ("accuracy", "macro_f1", "mcc", "relation_f1")
PERCENTAGES = (*CLASS_METRICS, "micro_f1")  # the last is for sets of labels
NO_RELATION = {"other", "none", "no_relation", "no relation", "norelation", "na", "false", "0"}
RESAMPLES = 10_000
BATCH_CELLS = 15_000  # rows drawn at a time: few enough for the cache


_DIRECTION = re.compile(r"\s*\(e[12],\s*e[12]\)$", re.IGNORECASE)


class Score(NamedTuple):
    value: float
    ci_low: float
    ci_high: float


class PairedTest(NamedTuple):
    model: str
    other: str
    difference: float
    p: float  # two-sided


class ClassCounts(NamedTuple):
    label: Any
    rows: int  # that have the label
    predicted: int  # rows that were given it
    right: int  # rows that are both


def count_classes(gold: Iterable[Any], predicted: Iterable[Any]) -> list[ClassCounts]:
    """Count each label's rows and hits. A row has one label, or a tuple of them."""
    rows, given, right = Counter[Any](), Counter[Any](), Counter[Any]()
    for both in zip(gold, predicted, strict=True):
        true, own = ({*each} if isinstance(each, tuple) else {each} for each in both)
        rows.update(true)
        given.update(own)
        right.update(true & own)
    labels = sorted(rows | given, key=lambda x: (isinstance(x, str), x))  # unseen ones may be text
    return [ClassCounts(x, rows[x], given[x], right[x]) for x in labels]


def accuracy(right: np.ndarray) -> np.ndarray:
    return 100 * right.mean(axis=-1)


def of_counts(
    metric: str, classes: np.ndarray, right: np.ndarray, gold: np.ndarray, said: np.ndarray
) -> np.ndarray:
    """From each class's rows that are right, that have it, and that were given it."""
    if metric == "relation_f1":
        merged = _relations(classes)
        return of_counts("macro_f1", classes, right @ merged, gold @ merged, said @ merged)
    rows, hits = gold.sum(axis=-1, dtype=float), right.sum(axis=-1)
    if metric == "macro_f1":  # over the classes that occur
        f1 = 2 * right / np.maximum(gold + said, 1)
        return 100 * f1.sum(axis=-1) / np.maximum(np.count_nonzero(gold + said, axis=-1), 1)
    if metric == "mcc":
        spread = (rows**2 - np.vecdot(gold, gold)) * (rows**2 - np.vecdot(said, said))
        return 100 * (hits * rows - np.vecdot(gold, said)) / np.sqrt(np.maximum(spread, 1))
    return 100 * hits / rows


def _relations(classes: np.ndarray) -> np.ndarray:
    """For each class, a 1 under its relation. Two directions are one, and "Other" has none."""
    names = [_DIRECTION.sub("", str(label)) for label in classes.tolist()]
    relations = sorted({name for name in names if name.casefold() not in NO_RELATION})
    return np.equal.outer(names, np.array(relations, str)).astype(float)


def class_counts(gold: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, Callable[..., Any]]:
    """The classes, and a function that gives the counts of `of_counts` for draws of rows."""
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


def _ranker(values: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A function that gives the mid-ranks in draws of rows. It counts, since sorting is slow."""
    distinct, own = np.unique(values, return_inverse=True)

    def ranks(rows: np.ndarray) -> np.ndarray:
        draws = np.atleast_2d(rows)
        cells = own[draws] + len(distinct) * np.arange(len(draws))[:, None]
        counts = np.bincount(cells.ravel())
        # Each draw's ranks go on from the last one's, which a correlation does not see.
        return (counts.cumsum() - counts / 2)[cells].reshape(rows.shape)

    return ranks


def measure(metric: str, gold: np.ndarray, predicted: np.ndarray, queries: Any = None) -> float:
    """`queries` has each row's, for a ranking."""
    on_draw, size = _on_draws(metric, gold, predicted, queries)
    return float(on_draw(np.arange(size))) if size else np.nan


def score(
    metric: str, gold: np.ndarray, predicted: np.ndarray, seed: int, queries: Any = None
) -> Score:
    """The metric, and the middle 95% of its values over rows or queries drawn with replacement."""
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
    """For each two models, both ways round: McNemar's exact test, or else a paired bootstrap."""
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
    """The metric as a function of drawn rows or queries, and how many there are to draw from."""
    if metric in RANK_METRICS:
        each = query_scores(metric, gold, predicted, queries)
        return lambda drawn: each[drawn].mean(axis=-1), len(each)
    if metric == "micro_f1":
        both = zip(map(set, gold), map(set, predicted), strict=True)
        hits, sizes = np.array([(len(a & b), len(a) + len(b)) for a, b in both]).T
        return lambda rows: 200 * hits[rows].sum(-1) / np.maximum(sizes[rows].sum(-1), 1), len(gold)
    if metric == "accuracy":
        right = gold == predicted  # once, since comparing text is slow
        return lambda rows: accuracy(right[rows]), len(gold)
    if metric in CLASS_METRICS:
        classes, counts = class_counts(gold, predicted)
        return lambda rows: of_counts(metric, classes, *counts(rows)), len(gold)
    if metric == "mae":
        errors = abs(gold - predicted)
        return lambda rows: errors[rows].mean(axis=-1), len(gold)
    drawn = {"pearson": lambda side: side.take, "spearman": _ranker}[metric]
    x, y = drawn(gold), drawn(predicted)
    return lambda rows: pearson(x(rows), y(rows)), len(gold)


def _resampled(on_draws: Callable[[Any], np.ndarray], size: int, seed: int) -> np.ndarray:
    """With one seed, every model gets the same draws."""
    if not size:
        return np.empty(0)
    random, batch = np.random.default_rng(seed), max(1, BATCH_CELLS // size)
    starts = progress(range(0, RESAMPLES, batch), "Resampling", unit=" batches")
    shapes = ((min(batch, RESAMPLES - done), size) for done in starts)
    return np.concatenate([on_draws(random.integers(size, size=shape)) for shape in shapes])


# Candidates in order within their queries, and how good such an order is.


RANK_METRICS = ("map", "mrr")


def rows_by_query(queries: Iterable[Hashable]) -> list[np.ndarray]:
    rows = defaultdict(list)
    for row, query in enumerate(queries):
        rows[query].append(row)
    return list(map(np.array, rows.values()))


def ranks(scores: np.ndarray, queries: Iterable[Hashable]) -> np.ndarray:
    """From 1, for the highest score of a query. Of equal scores, the earlier row is first."""
    places = np.empty(len(scores), int)
    for rows in rows_by_query(queries):
        places[rows[np.argsort(-scores[rows], kind="stable")]] = np.arange(1, len(rows) + 1)
    return places


def is_relevant(gold: np.ndarray, queries: Iterable[Hashable]) -> np.ndarray:
    """Above the query's mean or, if its scores are equal, that of all. Among 0 and 1, it is 1."""
    means = np.full(len(gold), gold.mean())
    for rows in rows_by_query(queries):
        if np.ptp(gold[rows]):
            means[rows] = gold[rows].mean()
    return gold > means


def query_scores(
    metric: str, gold: np.ndarray, predicted: np.ndarray, queries: Iterable[Hashable]
) -> np.ndarray:
    """The average precision or the reciprocal rank of each query that has both kinds of candidate.

    A tie counts against the model, since files often list their relevant candidates first.
    """
    relevant, scores = is_relevant(gold, queries), []
    for rows in rows_by_query(queries):
        in_order = relevant[rows][np.lexsort((relevant[rows], -predicted[rows]))]
        if 0 < len(places := np.flatnonzero(in_order) + 1) < len(rows):
            precisions = np.arange(1, len(places) + 1) / places
            scores.append(precisions.mean() if metric == "map" else precisions[0])
    return np.array(scores)
