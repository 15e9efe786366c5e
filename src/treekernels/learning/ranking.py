"""Candidates in order within their queries, and how good such an order is."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

import numpy as np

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
