"""Metrics for classes, scores and rankings. Each also takes weighted rows, for resampling."""

import re
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from treekernels.data.groups import rows_by_key

CLASS_METRICS = ("accuracy", "f1", "macro_f1", "mcc", "relation_f1")
RANK_METRICS = ("map", "mrr")
PERCENTAGES = (*CLASS_METRICS, "micro_f1", "auroc")  # micro-F1 is for sets of labels
NO_RELATION = {"other", "none", "no_relation", "no relation", "norelation", "na", "false", "0"}
TINY = 1e-9  # in place of a count of 0 that divides another

# From draws, each a weight for every row, to the metric's value on each.
Weighted = Callable[[np.ndarray], np.ndarray]

_NEGATIVE = re.compile(r"(no|not|non)([\W_].*)?|neg|negative|-1|0\.0")  # besides NO_RELATION
_DIRECTION = re.compile(r"\s*\(e[12],\s*e[12]\)$", re.IGNORECASE)


def metric_of_counts(
    metric: str, classes: np.ndarray, right: np.ndarray, gold: np.ndarray, given: np.ndarray
) -> np.ndarray:
    """Compute a class metric from each class's numbers of right, gold and predicted rows."""
    if metric == "relation_f1":
        merged = _relations(classes)
        return metric_of_counts("macro_f1", classes, right @ merged, gold @ merged, given @ merged)
    if metric == "f1":
        positive = are_positive(classes).astype(float)
        return 200 * (right @ positive) / np.maximum((gold + given) @ positive, TINY)
    rows, hits = gold.sum(axis=-1, dtype=float), right.sum(axis=-1)
    if metric == "macro_f1":  # over the classes that occur
        f1 = 2 * right / np.maximum(gold + given, TINY)
        return 100 * f1.sum(axis=-1) / np.maximum(np.count_nonzero(gold + given, axis=-1), 1)
    if metric == "mcc":
        spread = (rows**2 - np.vecdot(gold, gold)) * (rows**2 - np.vecdot(given, given))
        varied = np.minimum(*(np.count_nonzero(each, axis=-1) for each in (gold, given))) > 1
        return (
            100 * (hits * rows - np.vecdot(gold, given)) / np.sqrt(np.where(varied, spread, np.inf))
        )
    return 100 * hits / rows


def are_positive(classes: np.ndarray) -> np.ndarray:
    """Mark the classes that count for `f1`: all but those with a name such as 0, no or other."""
    names = (str(label).casefold() for label in classes.tolist())
    return np.array([not (name in NO_RELATION or _NEGATIVE.fullmatch(name)) for name in names])


def plain_name(metric: str, labels: Iterable[Any]) -> str:
    """The metric's name for these labels: a mean over one relation is that relation's F1."""
    if metric != "relation_f1":
        return metric
    relations = _relations(classes := np.array(sorted({*map(str, labels)})))
    same = relations.shape[1] == 1 and (relations[:, 0] == are_positive(classes)).all()
    return "f1" if same else metric


def _relations(classes: np.ndarray) -> np.ndarray:
    """Map classes to relations by a 0/1 matrix. Two directions are one, and "Other" has none."""
    names = [_DIRECTION.sub("", str(label)) for label in classes.tolist()]
    relations = sorted({name for name in names if name.casefold() not in NO_RELATION})
    return np.equal.outer(names, np.array(relations, str)).astype(float)


def measure(
    metric: str, gold: np.ndarray, predicted: np.ndarray, queries: Any = None, weights: Any = 1.0
) -> float:
    """Compute a metric on all rows. For a ranking, `queries` has each row's query."""
    if not len(gold):
        return np.nan
    return float(weighted(metric, gold, predicted, queries)(weights * np.ones((1, len(gold))))[0])


def weighted(metric: str, gold: np.ndarray, predicted: np.ndarray, queries: Any) -> Weighted:
    """Make the metric a function of how often each row counts."""
    if metric in RANK_METRICS:
        each, counted = np.zeros((2, len(gold)))
        for first, value in query_scores(metric, gold, predicted, queries).items():
            each[first], counted[first] = value, 1
        return _ratio(each, counted)
    if metric == "micro_f1":
        both = zip(map(set, gold), map(set, predicted), strict=True)
        hits, sizes = np.array([(len(a & b), len(a) + len(b)) for a, b in both], float).T
        return lambda weights: 200 * (weights @ hits) / np.maximum(weights @ sizes, TINY)
    if metric == "accuracy":
        return _ratio(100.0 * (gold == predicted), np.ones(len(gold)))
    if metric in CLASS_METRICS:
        return _of_classes(metric, gold, predicted)
    if metric == "mae":
        return _ratio(abs(gold - predicted), np.ones(len(gold)))
    if metric == "auroc":
        return _auroc(gold, _ranker(predicted))
    if metric == "spearman":
        x, y = _ranker(gold), _ranker(predicted)
        return lambda weights: _correlation(x(weights), y(weights), weights)
    return lambda weights: _correlation(gold, predicted, weights)


def _ratio(values: np.ndarray, counts: np.ndarray) -> Weighted:
    return lambda weights: weights @ values / np.where(total := weights @ counts, total, np.nan)


def _sums(keys: np.ndarray, count: int, weights: np.ndarray) -> np.ndarray:
    """Add up each draw's weights by the rows' keys, which are below `count`."""
    cells = keys + count * np.arange(len(weights))[:, None]
    return np.bincount(cells.ravel(), weights.ravel(), count * len(weights)).reshape(-1, count)


def _of_classes(metric: str, gold: np.ndarray, predicted: np.ndarray) -> Weighted:
    classes, numbers = np.unique(np.concatenate([gold, predicted]), return_inverse=True)
    (own, given), count = np.split(numbers, 2), len(classes)

    def on_draws(weights: np.ndarray) -> np.ndarray:
        each = (own, weights * (own == given)), (own, weights), (given, weights)
        return metric_of_counts(metric, classes, *(_sums(keys, count, w) for keys, w in each))

    return on_draws


def _ranker(values: np.ndarray) -> Weighted:
    """Make a function from draws to the rows' mid-ranks. It counts, since sorting is slow."""
    distinct, own = np.unique(values, return_inverse=True)

    def ranks(weights: np.ndarray) -> np.ndarray:
        counts = _sums(own, len(distinct), weights)
        return (counts.cumsum(axis=1) - counts / 2)[:, own]

    return ranks


def _auroc(positive: np.ndarray, ranker: Weighted) -> Weighted:
    """How often a positive row has a higher value than another: Mann and Whitney's U, scaled."""

    def on_draws(weights: np.ndarray) -> np.ndarray:
        count, others = weights @ positive, weights @ ~positive
        wins = (ranker(weights) * weights) @ positive - count**2 / 2
        return 100 * wins / np.where(count * others, count * others, np.nan)

    return on_draws


def _correlation(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Pearson's r on each draw, or NaN where either side is constant."""
    shares, drawn = weights / weights.sum(axis=1, keepdims=True), weights.argmax(axis=1)[:, None]

    def centred(side: np.ndarray) -> np.ndarray:
        side = np.broadcast_to(side.astype(float), weights.shape)
        side = side - np.take_along_axis(side, drawn, axis=1)  # so that a constant is exactly 0
        return side - np.vecdot(shares, side)[:, None]

    x, y = centred(x), centred(y)
    spread = np.sqrt(np.vecdot(shares * x, x) * np.vecdot(shares * y, y))
    return np.vecdot(shares * x, y) / np.where(spread, spread, np.nan)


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
) -> dict[int, float]:
    """Compute each query's average precision or reciprocal rank, by the query's first row.

    Only queries with both relevant and other candidates count. A tie counts against the model,
    since files often list their relevant candidates first.
    """
    relevant, scores = is_relevant(gold, queries), {}
    for rows in rows_by_key(queries):
        in_order = relevant[rows][np.lexsort((relevant[rows], -predicted[rows]))]
        if 0 < len(places := np.flatnonzero(in_order) + 1) < len(rows):
            precisions = np.arange(1, len(places) + 1) / places
            scores[rows[0]] = precisions.mean() if metric == "map" else precisions[0]
    return scores
