"""The training rows whose labels or scores are most likely wrong."""

from typing import Any

import numpy as np

from treekernels.analysis.near_duplicates import NONE, nearest_duplicates
from treekernels.data.datasets import gold_array
from treekernels.learning.calibration import finite
from treekernels.learning.ranking import is_relevant
from treekernels.models.fitting import TrainingRows, fit
from treekernels.models.model import Model
from treekernels.models.specs import ModelSpec
from treekernels.models.targets import PREDICTED, Columns
from treekernels.trees.entities import entities_of
from treekernels.utils.errors import InputError

ROW, DOUBT, DUPLICATE = "row", "doubt", "duplicate"


def suspects(spec: ModelSpec, training: TrainingRows) -> Columns:
    """The rows that a held-out prediction or a near-duplicate contradicts, by falling doubt.

    ROW and DUPLICATE count from 0. A row without a duplicate has None in its columns.
    """
    if not spec.training.learns:
        raise InputError(f"{spec.title} learns nothing, so it cannot doubt a score; take auto")
    model, texts, gold = fit(spec, training), training.texts, training.gold
    decisions = model.record.decisions
    task, given = model.task, gold_array(gold)
    strings = np.array(texts.strings, object).reshape(-1, task.width)
    doubt, contradicted = doubts(model, decisions, given, queries=strings[:, 0])
    duplicates = _conflicting_duplicates(model, strings, given)
    rows = np.flatnonzero(contradicted | (duplicates != NONE))
    rows = rows[np.argsort(-doubt[rows], kind="stable")]

    names = ["text"] if task.width == 1 else ["text_a", "text_b"]
    own = dict(zip(names, strings.T, strict=True)) | {"score" if task.scored else "label": given}
    columns = {ROW: rows} | {name: cells[rows] for name, cells in own.items()}
    columns |= {PREDICTED: model.weights.best(decisions)[rows], DOUBT: doubt[rows]}
    others = {DUPLICATE: np.arange(len(given))} | {f"{DUPLICATE}_{k}": v for k, v in own.items()}
    found = duplicates[rows].tolist()
    return columns | {k: [None if at == NONE else v[at] for at in found] for k, v in others.items()}


def doubts(
    model: Model, decisions: np.ndarray, gold: np.ndarray, queries: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """From held-out decisions: each row's doubt, and whether they contradict it.

    The doubt is the probability of another class, that of the likeliest fault in a set of labels
    or in being relevant, or a score's error.
    """
    task, labels = model.task, model.weights.labels
    if task.ranked:
        doubt = abs(is_relevant(gold, queries) - model.confidence(decisions))
        return doubt, doubt > 0.5
    if task.scored:
        doubt = abs(gold - decisions)
        return doubt, doubt > _margin(model)
    given = [np.isin(labels, own) for own in gold] if task.sets else gold[:, None] == labels
    doubt = abs(given - model.confidence(finite(decisions))).max(axis=1)
    return doubt, model.weights.best(decisions) != gold


def _conflicting_duplicates(model: Model, strings: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Each row's nearest duplicate with another label, or with a score beyond the usual error."""
    numbers: dict[Any, int] = {}  # copies are compared once, since there may be thousands
    copies = [numbers.setdefault(r, len(numbers)) for r in zip(*strings.T, gold, strict=True)]
    firsts = np.unique(copies, return_index=True)[1]
    rows, gold = strings[firsts].tolist(), gold[firsts]
    if model.task.entities:  # one sentence may well hold several relations
        each = (entities_of(text) for [text] in rows)
        rows = [[text, *(text[start:end] for start, end in spans)] for text, *spans in each]

    def differ(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        if model.task.scored:
            return abs(gold[first] - gold[second]) > _margin(model)
        return gold[first] != gold[second]

    nearest = nearest_duplicates(rows, differ)
    return np.where(nearest == NONE, NONE, firsts[nearest])[copies]


def _margin(model: Model) -> float:
    return getattr(model.record.calibration, "margin", 0)
