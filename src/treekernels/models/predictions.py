"""A model's decisions as the columns of a table."""

from typing import Any

import numpy as np

from treekernels.learning.ranking import ranks
from treekernels.models.model import Model

PREDICTED, CONFIDENCE, RANK = "predicted", "confidence", "rank"

Columns = dict[str, Any]


def of_scores(model: Model, scores: np.ndarray, queries: Any, confidence: bool) -> Columns:
    columns: Columns = {PREDICTED: scores}
    if model.task.ranked:
        columns[RANK] = ranks(scores, queries)
        return columns | ({CONFIDENCE: model.confidence(scores)} if confidence else {})
    if confidence:
        columns["low"], columns["high"] = model.confidence(scores).T
    return columns


def of_classes(
    model: Model, decisions: np.ndarray, confidence: bool, least: float, top: int
) -> Columns:
    """The columns predicted, confidence, predicted_2, confidence_2 and so on."""
    chances = model.confidence(decisions) if confidence or least else np.ones_like(decisions)
    columns, rows = {}, np.arange(len(decisions))
    for place, classes in enumerate(np.argsort(-decisions, kind="stable").T[:top], 1):
        ending = f"_{place}" * (place > 1)
        columns[PREDICTED + ending] = model.weights.labels[classes].astype(object)
        if confidence:
            columns[CONFIDENCE + ending] = chances[rows, classes]
    columns[PREDICTED][chances.max(axis=1) < least] = ""
    return columns


def of_label_sets(
    model: Model, decisions: np.ndarray, confidence: bool, least: float, separator: str
) -> Columns:
    """Each cell joins a row's labels, or their probabilities in the same order."""
    labels = model.weights.labels.tolist()
    columns: Columns = {PREDICTED: [], CONFIDENCE: []}
    for own, row in zip(model.weights.best(decisions), model.confidence(decisions), strict=True):
        kept = {label: p for label in own if (p := row[labels.index(label)]) >= least}
        columns[PREDICTED].append(separator.join(map(str, kept)))
        columns[CONFIDENCE].append(separator.join(f"{p:.3f}" for p in kept.values()))
    return columns if confidence else {PREDICTED: columns[PREDICTED]}
