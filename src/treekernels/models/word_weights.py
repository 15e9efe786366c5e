"""Giving ridge regression's word kernels learnt weights, if held-out rows show that they help.

Weights that were fitted to a row flatter its held-out error. So a row is judged only under weights
that were learnt from other rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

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
from treekernels.learning.weights import Summable
from treekernels.learning.word_weights import Layer, WordWeightSearch
from treekernels.models.learners import Training
from treekernels.models.on_demand import OnDemand
from treekernels.models.registry import Part
from treekernels.models.texts import Texts
from treekernels.models.values import forests_of
from treekernels.trees.forest import Forest
from treekernels.trees.forms import TOKENS
from treekernels.utils.progress import progress
from treekernels.utils.vectors import draw_rows, gram_of, unit_rows

FOLDS = 4
LEAST_GROUPS, MOST_TOKENS = 16, 60_000  # fewer could show nothing, and more would take minutes
SEARCHED_ROWS, AXES = 500, 64  # the most that a search takes of the rows, and of a word's vector
CHOSEN = "word_weights"  # in the record: whether they were kept
WEIGHTED = "weighted_"  # before the name of a kernel's copy
# In the linear form: the most tokens of both searches, and the share of the error that they must
# save, since a smaller gain on a sample is gone on all rows.
SAMPLE_TOKENS, LEAST_GAIN = 30_000, 0.1


class Fitted(NamedTuple):
    """A learner's result, with the kernels and values that it was learnt from."""

    parts: Sequence[Part]
    values: Summable
    weights: Any
    record: FitRecord


def fit_with_word_weights(
    training: Training, parts: Sequence[Part], values: Summable, texts: Texts, targets: GroundTruth
) -> Fitted:
    """Fit ridge regression, and record whether it kept word weights, if it could try them."""
    if values.landmarks is None:
        plain = Fitted(parts, values, *training.fit(values, targets))
        return _exact(plain, training, texts, targets)
    weighted, chosen = _linear(training, parts, values.landmarks, texts, targets)
    parts, values = (weighted.parts, weighted) if weighted else (parts, values)
    weights, record = training.fit(values, targets)
    return Fitted(parts, values, weights, replace(record, chosen=record.chosen | chosen))


class Words:
    """Some rows' words, to search for weights on. `rest` is the other kernels' Gram matrix."""

    def __init__(
        self,
        kernels: Sequence[tuple[float, WordMatrices]],
        trees: Forest,
        rest: np.ndarray,
        truth: GroundTruth,
        alpha: float,
    ) -> None:
        self._kernels, self._rest, self._truth, self._alpha = kernels, rest, truth, alpha
        self.cues = kernels[0][1].space
        self.traits = list(map(word_traits, self.cues._vectors(trees)))
        self.vectors = [kernel.space._vectors(trees) for _, kernel in kernels]

    def search(self, rows: np.ndarray) -> WordWeightSearch:
        rows = rows[draw_rows(len(rows), SEARCHED_ROWS, self._truth.seed)]
        layers = [
            Layer(share, [unit_rows(own[row] @ kernel.axes[:, :AXES]) for row in rows])
            for own, (share, kernel) in zip(self.vectors, self._kernels, strict=True)
        ]
        sample = self._rest[np.ix_(rows, rows)], self._truth.among(rows), self._alpha
        return WordWeightSearch([self.traits[row] for row in rows], layers, *sample)


def _exact(plain: Fitted, training: Training, texts: Texts, targets: GroundTruth) -> Fitted:
    """Hand each word kernel's share to a weighted copy, unless that raises the held-out error."""
    examples, alpha = targets.examples, plain.record.chosen["alpha"]
    shares = dict(zip((p.name for p in plain.parts), plain.weights.shares.tolist(), strict=True))
    suits = plain.record.groups >= LEAST_GROUPS and len(examples.gold) <= training.grid["rows"]
    if not suits or not (matrices := _word_matrices(plain.parts, shares, texts)):
        return plain
    if (trees := texts.trees(TOKENS)).token_start[-1] > MOST_TOKENS:
        return plain
    own = [part for part in plain.parts if part.name in matrices]
    moved = [shares.pop(part.name) for part in own]
    others = {name: share for name, share in shares.items() if share}
    rest = plain.values.summed(others, len(trees)) if others else np.zeros((len(trees),) * 2)
    words = Words([*zip(moved, matrices.values(), strict=True)], trees, rest, examples, alpha)

    folds = replace(examples, folds=FOLDS).fold_masks
    sets = [np.arange(len(examples.gold)), *(np.flatnonzero(~held) for held in folds)]
    each = progress(sets, "Weighing the words", unit=" fits")
    coefficients = np.column_stack([words.search(rows).best() for rows in each])
    weightings, grams = [word_weights(own, coefficients) for own in words.traits], rest
    for share, vectors, part in zip(moved, words.vectors, own, strict=True):
        weighted = WeightedTexts(vectors, weightings, part.kernel.power)
        grams = grams + share * weighted.dot(weighted)

    (chosen, fit), *of_folds = (solved(gram, targets, alpha) for gram in grams)
    for held, (_, without) in zip(folds, of_folds, strict=True):
        fit.errors[held] = without.errors[held]
    weights, found = left_out(fit, examples)
    if _error(found, examples) > _error(plain.record, examples):
        plain.record.chosen[CHOSEN] = 0
        return plain

    parts, learnt = list(plain.parts), (words.cues, tuple(coefficients[:, 0].tolist()))
    for part in own:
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


def _linear(
    training: Training,
    parts: Sequence[Part],
    landmarks: np.ndarray,
    texts: Texts,
    targets: GroundTruth,
) -> tuple[OnDemand | None, dict[str, float]]:
    """Learn weights on each half of a sample, and take their mean if each helps the other half.

    A half's own rows are then trained on under the other half's weights.
    """
    first = training.grid["shares"]
    parts_with_vectors = (p for p in parts if p.output == "vectors" and first.get(p.name))
    shares = {p.name: first[p.name] / sum(first.values()) for p in parts_with_vectors}
    own = [p for p in parts if p.name in shares and isinstance(p.kernel, WordMatrices)]
    if not own or not (halves := _halves(texts, targets.examples)):
        return None, {}
    rows, kernels = np.union1d(*halves), [(shares.pop(p.name), p.kernel) for p in own]
    vectors = OnDemand(parts, texts, None).of(rows, shares).vectors
    grams = (share * gram_of(vectors[name]) for name, share in shares.items())
    rest, trees = sum(grams, np.zeros((len(rows),) * 2)), forests_of(own, texts.among(rows))[0]
    words = Words(kernels, trees, rest, targets.among(rows), training.grid["alpha"])
    searches = [words.search(rows.searchsorted(half)) for half in halves]
    crossed = [each.best() for each in progress(searches, "Weighing the words", unit=" fits")][::-1]
    before, after = (
        sum(each.error(used * other) for each, other in zip(searches, crossed, strict=True))
        for used in (False, True)
    )
    if after >= (1 - LEAST_GAIN) * before:
        return None, {CHOSEN: 0}

    def weighted(coefficients: np.ndarray) -> list[Part]:
        learnt = {"cues": words.cues, "coefficients": tuple(coefficients.tolist())}
        return [replace(part, kernel=replace(part.kernel, **learnt)) for part in own]

    stand_ins = [
        (np.isin(targets.groups, targets.groups[half]), OnDemand(weighted(other), texts, None))
        for half, other in zip(halves, crossed, strict=True)
    ]
    final = {part.name: part for part in (*parts, *weighted(np.mean(crossed, axis=0)))}
    return OnDemand([*final.values()], texts, landmarks, stand_ins), {CHOSEN: 1}


def _halves(texts: Texts, truth: GroundTruth) -> list[np.ndarray]:
    """Draw two sets of rows without a common group, unless they would be too small."""
    rows = draw_rows(len(truth.gold), 2 * SEARCHED_ROWS, truth.seed)
    lengths = np.diff(texts.among(rows).trees(TOKENS).token_start)
    order = lengths.argsort(kind="stable")
    rows = np.sort(rows[order[lengths[order].cumsum() <= SAMPLE_TOKENS]])
    if len(set(truth.groups[rows])) < 2 * LEAST_GROUPS:
        return []
    halves = [rows[held] for held in replace(truth.among(rows), folds=2).fold_masks]
    return halves if min(len(set(truth.groups[half])) for half in halves) > 1 else []


def _word_matrices(
    parts: Sequence[Part], shares: Mapping[str, float], texts: Texts
) -> dict[str, WordMatrices]:
    """The linear forms of those parts with a share that compare all pairs of words."""
    flat = (part for part in parts if shares.get(part.name) and part.form == TOKENS)
    each = ((part.name, part.kernel._embedding(texts.trees(TOKENS))) for part in flat)
    return {name: own for name, own in each if isinstance(own, WordMatrices)}


def _error(record: FitRecord, truth: GroundTruth) -> float:
    """The held-out rows' squared error, without the offsets that the classes have been given."""
    errors, counts = truth.outputs - record.decisions, truth.relative_importance
    errors -= np.average(errors, axis=0, weights=counts)
    return float(counts * truth.testable @ np.square(errors).sum(axis=1))
