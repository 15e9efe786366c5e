"""Kernel ridge regression over a weighted sum of kernels: on scores, or on one-hot labels."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from treekernels.learning.calibration import fit_sigmoid, label_threshold, rare_class_offsets
from treekernels.learning.leave_one_out import (
    ExactRidge,
    LandmarkRidge,
    RidgeFit,
    ShareSearch,
    duplicates,
)
from treekernels.learning.metrics import rows_by_query
from treekernels.learning.validation import Record, Targets, conflicting_duplicates, held_out_record
from treekernels.learning.weights import LabelSets, Summable, WeightedSum
from treekernels.utils.progress import progress
from treekernels.utils.vectors import draw_rows

ALPHA_STEP = 3.0
NAME_SPREAD = 3.0  # of the prior on the weight of the classes' names
QUERY_VARIANCE = 100.0  # so far above a kernel's values that a query's own intercept is free


def train_ridge(
    values: Summable,
    targets: Targets,
    *,
    shares: Mapping[str, float],
    candidates: Mapping[str, float],
    alpha: float,
    spread: float,
    rows: int,
    plain_sum: bool = False,
) -> tuple[WeightedSum, Record]:
    """The shares and α are chosen on a sample of `rows`. If there are more, α is chosen again.

    The kernels of a `plain_sum` count as one, and so keep equal shares.
    """
    count, landmarks = len(targets.gold), values.landmarks
    own = targets.among(np.arange(count - targets.names))
    own.require_groups()
    size, labelled = rows if landmarks is None else min(rows, len(landmarks)), len(own.gold)
    drawn = draw_rows(count, size, targets.seed)  # so it lies among the landmarks
    sampled, sample = values.among(drawn), own.among(real := drawn[drawn < labelled])
    grams = {name: gram[: len(real), : len(real)] for name, gram in sampled.matrices.items()}
    if plain_sum:
        grams, shares = {"sum": np.asarray(sum(grams.values()))}, {"sum": 1.0}
    search = ShareSearch(grams, sample)
    choice = search.best(shares, candidates, alpha, spread if len(set(sample.groups)) > 1 else 0)
    alone = {
        name: _decider(search.fit(search.safe({name: 1}, alpha)), sample)[1].validated
        for name in grams
    }

    whole = len(drawn) == count
    shares = dict.fromkeys(sampled.matrices, choice.shares["sum"]) if plain_sum else choice.shares
    matrix = (sampled if whole else values).summed(shares, count)
    how = own.within_classes, duplicates(own.groups)
    ridge: Any = (
        ExactRidge(matrix[:labelled, :labelled], *how)
        if landmarks is None
        else LandmarkRidge(matrix, landmarks, *how)
    )
    alpha, fit = _best_alpha(ridge, own, choice.alpha, move=bool(spread) and not whole)
    chosen = {"alpha": alpha} | (
        {k: choice.shares.get(k, 0.0) for k in grams} if len(grams) > 1 else {}
    )
    if targets.names:
        chosen["label_names"], fit = _with_names(
            ridge, alpha, fit, matrix[:labelled, labelled:], targets
        )
    if own.queries is not None and landmarks is None:
        both = fit, _on_preferences(matrix, own, alpha)
        pointwise, preferences = (_decider(each, own)[1].validated for each in both)
        chosen["preferences"] = int(preferences > pointwise)
        fit = both[preferences > pointwise]

    weights, record = _decider(fit, own)
    record.chosen, record.folds, record.alone = chosen, len(set(own.groups)), alone
    record.sample = len(real) if len(real) < labelled else None
    record.conflicts = conflicting_duplicates([matrix], targets)
    final = np.array([shares.get(name, 0.0) for name in sampled.matrices])
    support = np.arange(count) if landmarks is None else landmarks
    return replace(weights, shares=final, support=support), record


def _decider(fit: RidgeFit, targets: Targets) -> tuple[WeightedSum, Record]:
    """The weights for this kind of target, without shares or support yet, and how they did."""
    decisions, classes, unset = targets.outputs - fit.errors, targets.classes, np.empty(0)
    weights = WeightedSum(unset, unset, np.array(0.0), unset, unset, *fit[:2], classes)
    if targets.scored:
        weights = replace(weights, weights=fit.weights[:, 0])
        return weights, held_out_record(None, targets, decisions[:, 0])
    if targets.are_sets:
        threshold = label_threshold(decisions, yes := targets.one_hot > 0)
        sets = LabelSets(**vars(weights), never_empty=np.array(yes.any(axis=1).all()))
        record = held_out_record(None, targets, sets.best(decisions - threshold))
        record.decisions = decisions - threshold
        record.calibration = fit_sigmoid(record.decisions, yes)
        return replace(sets, intercepts=fit.intercepts - threshold), record
    metric = targets.metric or "macro_f1"
    offsets = rare_class_offsets(decisions, targets, metric, targets.class_weights)
    intercepts = fit.intercepts + offsets - 1 / len(classes)  # so two classes meet at 0
    record = held_out_record(decisions + offsets, targets)
    record.decisions = decisions  # the offsets would put the common classes' labels in doubt
    return replace(weights, intercepts=intercepts), record


def _on_preferences(gram: np.ndarray, targets: Targets, alpha: float) -> RidgeFit:
    """Learn only the differences between a query's candidates, as the preference kernel does.

    That is a free intercept for each query, so it needs no row for each two candidates.
    """
    assert targets.queries is not None
    gram = gram.astype(float)
    for rows in rows_by_query(targets.queries):
        gram[np.ix_(rows, rows)] += QUERY_VARIANCE
    ridge = ExactRidge(gram, targets.within_classes, duplicates(targets.groups))
    return ridge.fit(targets.outputs, alpha)


def _best_alpha(ridge: Any, targets: Targets, alpha: float, move: bool) -> tuple[float, RidgeFit]:
    """From the sample's, up or else down, for as long as the error falls."""
    counts = targets.within_classes * targets.testable

    @cache
    def tried(step: int) -> tuple[float, Any]:
        bar.update()
        try:
            fit = ridge.fit(targets.outputs, alpha * ALPHA_STEP**step)
        except np.linalg.LinAlgError:
            return np.inf, None
        return counts @ np.square(fit.errors).sum(axis=1), fit

    with progress(None, "Solving", unit=" fits") as bar:
        step = 0
        while tried(step)[1] is None:
            step += 1
        for way in (1, -1) if move else ():
            while abs(step) < 8 and tried(step + way)[0] < 0.999 * tried(step)[0]:
                step += way
        return alpha * ALPHA_STEP**step, tried(step)[1]


def _with_names(
    ridge: Any, alpha: float, fit: RidgeFit, similarities: np.ndarray, targets: Targets
) -> tuple[float, RidgeFit]:
    """Start each class's value from the text's similarity to its name, times one weight.

    The ridge learns what that leaves. Being linear, it gives the best weight in closed form.
    """
    own = targets.among(np.arange(len(similarities)))
    of_names = targets.one_hot[len(similarities) :]
    of_names = of_names - of_names.mean(axis=1, keepdims=True)
    named = ridge.fit(similarities @ of_names, alpha)
    counts = (own.within_classes * own.testable)[:, None]
    noise = np.square(fit.errors).sum(axis=1).mean()
    agreement, size = ((counts * named.errors * each.errors).sum() for each in (fit, named))
    weight = max(float(agreement / (size + noise / NAME_SPREAD**2)), 0.0)
    weights, *rest = (a - weight * b for a, b in zip(fit, named, strict=True))
    return weight, RidgeFit(np.vstack([weights, weight * of_names]), *rest)
