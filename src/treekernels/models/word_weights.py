"""Giving a fitted ridge model's word kernels learnt weights, if held-out rows show that they help.

Weights that were fitted to a row flatter its leave-one-out error. So each fold has weights from
the other folds, and only under those are its rows left out in turn.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treekernels.kernels.weighted_words import (
    WeightedTexts,
    WeightedWordPairs,
    word_traits,
    word_weights,
)
from treekernels.kernels.word_matrices import WordMatrices
from treekernels.learning.ridge import left_out, solved
from treekernels.learning.validation import FitRecord, GroundTruth
from treekernels.learning.weights import Summable, WeightedSum
from treekernels.learning.word_weights import Layer, WordWeightSearch
from treekernels.models.learners import Training
from treekernels.models.on_demand import OnDemand
from treekernels.models.registry import Part
from treekernels.models.texts import Texts
from treekernels.trees.forms import TOKENS
from treekernels.utils.progress import progress
from treekernels.utils.vectors import draw_rows, unit_rows

FOLDS = 4
LEAST_GROUPS, MOST_TOKENS = 16, 60_000  # fewer could show nothing, and more would take minutes
SEARCHED_ROWS, AXES = 500, 64  # the most that a search takes of the rows, and of a word's vector
CHOSEN = "word_weights"  # in the record: whether they were kept
WEIGHTED = "weighted_"  # before the name of a kernel's copy


class Fitted(NamedTuple):
    """A learner's result, with the kernels and values that it was learnt from."""

    parts: Sequence[Part]
    values: Summable
    weights: WeightedSum
    record: FitRecord


def with_word_weights(
    plain: Fitted, training: Training, texts: Texts, targets: GroundTruth
) -> Fitted:
    """Hand each word kernel's share to a weighted copy, unless that raises the held-out error."""
    examples, alpha = targets.examples, plain.record.chosen["alpha"]
    shares = dict(zip((p.name for p in plain.parts), plain.weights.shares.tolist(), strict=True))
    suits = plain.record.groups >= LEAST_GROUPS and len(examples.gold) <= training.grid["rows"]
    if not suits or plain.values.landmarks is not None or not (words := _word_parts(plain, texts)):
        return plain
    trees, cues = texts.trees(TOKENS), words[0][0].kernel.space
    traits = list(map(word_traits, cues._vectors(trees)))
    if sum(map(len, traits)) > MOST_TOKENS:
        return plain
    vectors = [part.kernel.space._vectors(trees) for part, _ in words]
    moved = [shares.pop(part.name) for part, _ in words]
    others = {name: share for name, share in shares.items() if share}
    rest = plain.values.summed(others, len(trees)) if others else np.zeros((len(trees),) * 2)

    def learnt_from(rows: np.ndarray) -> np.ndarray:
        rows = rows[draw_rows(len(rows), SEARCHED_ROWS, targets.seed)]
        layers = [
            Layer(share, [unit_rows(own[row] @ axes[:, :AXES]) for row in rows])
            for share, own, (_, axes) in zip(moved, vectors, words, strict=True)
        ]
        sample = rest[np.ix_(rows, rows)], examples.among(rows), alpha
        return WordWeightSearch([traits[row] for row in rows], layers, *sample).best()

    folds = replace(examples, folds=FOLDS).fold_masks
    sets = [np.arange(len(examples.gold)), *(np.flatnonzero(~held) for held in folds)]
    each = progress(sets, "Weighing the words", unit=" fits")
    coefficients = np.column_stack(list(map(learnt_from, each)))
    weightings, matrices = [word_weights(own, coefficients) for own in traits], rest
    for share, own, (part, _) in zip(moved, vectors, words, strict=True):
        weighted = WeightedTexts(own, weightings, part.kernel.power)
        matrices = matrices + share * weighted.dot(weighted)

    (chosen, fit), *of_folds = (solved(matrix, targets, alpha) for matrix in matrices)
    for held, (_, without) in zip(folds, of_folds, strict=True):
        fit.errors[held] = without.errors[held]
    weights, found = left_out(fit, examples)
    if _error(found, examples) > _error(plain.record, examples):
        return plain._replace(
            record=replace(plain.record, chosen=plain.record.chosen | {CHOSEN: 0})
        )

    parts, learnt = list(plain.parts), (cues, tuple(coefficients[:, 0].tolist()))
    for part, _ in words:
        kernel = WeightedWordPairs(part.kernel.space, part.kernel.power, *learnt)
        parts.append(replace(part, name=WEIGHTED + part.name, kernel=kernel))
    final = np.array([*(shares.get(part.name, 0) for part in plain.parts), *moved])
    held_out = {key: getattr(found, key) for key in ("validated", "held_out", "decisions")}
    record = replace(plain.record, chosen=plain.record.chosen | chosen | {CHOSEN: 1}, **held_out)
    return Fitted(
        parts,
        OnDemand(parts, texts, None),
        replace(weights, shares=final, support=plain.weights.support),
        training.task.target.completed(record, examples),
    )


def _word_parts(fitted: Fitted, texts: Texts) -> list[tuple[Part, np.ndarray]]:
    """The parts with a share that compare all pairs of words, each with its vectors' main axes."""
    each = (
        (part, part.kernel._embedding(texts.trees(TOKENS)))
        for part, share in zip(fitted.parts, fitted.weights.shares, strict=True)
        if share and part.form == TOKENS
    )
    return [(part, own.axes) for part, own in each if isinstance(own, WordMatrices)]


def _error(record: FitRecord, truth: GroundTruth) -> float:
    """The held-out rows' squared error, without the offsets that the classes have been given."""
    errors, counts = truth.outputs - record.decisions, truth.relative_importance
    errors -= np.average(errors, axis=0, weights=counts)
    return float(counts * truth.testable @ np.square(errors).sum(axis=1))
