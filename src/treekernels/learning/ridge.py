"""Kernel ridge regression over a weighted sum of kernels: on scores, or on one-hot labels."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from treekernels.data.groups import rows_by_key
from treekernels.learning.calibration import label_threshold, rare_class_offsets
from treekernels.learning.leave_one_out import ExactRidge, RidgeFit, shared_groups
from treekernels.learning.linear import Fits, LinearLearner
from treekernels.learning.validation import (
    FitRecord,
    GroundTruth,
    conflicting_duplicates,
    count_groups,
    held_out_record,
)
from treekernels.learning.weights import MultiLabelSum, Summable, WeightedSum
from treekernels.utils.progress import progress
from treekernels.utils.vectors import draw_rows

ALPHA_STEP = 3.0
NAME_SPREAD = 3.0  # of the prior on the weight of the classes' names
QUERY_VARIANCE = 100.0  # so far above a kernel's values that a query's own intercept is free
NEGLIGIBLE = 0.02  # a smaller share is not worth its kernel's time
# A candidate must lower the error by all of these: standard errors, a share of it, and rows' worth.
STANDARD_ERRORS, LEAST_GAIN, LEAST_ROWS = 2, 0.01, 4
RESTORED = 0.99  # of the mean's shift: all of it would leave ties for rounding to decide
MOST_SHIFT = 0.2  # towards a group's own mean; more would give away the gold of a large group
MOST_STEPS = 20  # of the search for the kernels' shares


def train_ridge(
    values: Summable,
    truth: GroundTruth,
    *,
    shares: Mapping[str, float],
    candidates: Mapping[str, float],
    alpha: float,
    spread: float,
    rows: int,
    plain_sum: bool = False,
    costly: Collection[str] = (),
) -> tuple[WeightedSum, FitRecord]:
    """Fit kernel ridge regression, choosing the kernels' shares and α by leave-one-out error.

    Both are chosen on a sample of `rows`. If there are more rows, α is chosen again on all or, with
    landmarks, the linear learner takes over. The kernels of a `plain_sum` count as one, and so keep
    equal shares. The `costly` ones are kept only if they clearly help.
    """
    count, landmarks = len(truth.gold), values.landmarks
    groups = count_groups((examples := truth.examples).groups)
    size, labelled = rows if landmarks is None else min(rows, len(landmarks)), len(examples.gold)
    drawn = draw_rows(count, size, truth.seed)  # so it lies among the landmarks
    sampled, sample = values.among(drawn), examples.among(real := drawn[drawn < labelled])
    grams = {name: gram[: len(real), : len(real)] for name, gram in sampled.matrices.items()}
    if plain_sum:
        grams, shares = {"sum": np.asarray(sum(grams.values()))}, {"sum": 1.0}
    search, whole = ShareSearch(grams, sample), len(drawn) == count
    spread = spread if sample.groups.any() else 0
    mixture = search.best(shares, candidates, alpha, spread, () if whole else costly)
    alone = {
        name: left_out(search.fit(search.solvable({name: 1}, alpha)), sample)[1].validated
        for name in grams
        if sample.outputs.size  # where labels are rare, a sample may have none
    }

    shares = dict.fromkeys(sampled.matrices, mixture.shares["sum"]) if plain_sum else mixture.shares
    if landmarks is None or whole:
        matrix = (sampled if whole else values).summed(shares, count)
        weights, record = _exact(matrix, truth, mixture.alpha, move=bool(spread) and not whole)
        weights, record.folds = _on_vectors(weights, values, shares), groups
    else:
        first = Mixture(shares, mixture.alpha)
        weights, record, shares = _streamed(values, truth, first, plain_sum, not spread)
    record.chosen |= {name: shares.get(name, 0.0) for name in grams} if len(grams) > 1 else {}
    record.alone, record.sample = alone, len(real) if len(real) < labelled else None
    final = np.array([shares.get(name, 0.0) for name in sampled.matrices])
    return replace(weights, shares=final), record


def _exact(
    matrix: np.ndarray, truth: GroundTruth, alpha: float, move: bool
) -> tuple[WeightedSum, FitRecord]:
    """Solve on the Gram matrix of all rows, and leave out each group in turn."""
    chosen, fit = solved(matrix, truth, alpha, move)
    weights, record = left_out(fit, truth.examples)
    record.chosen, record.conflicts = chosen, conflicting_duplicates([matrix], truth)
    return replace(weights, support=np.arange(len(matrix))), record


def solved(
    matrix: np.ndarray, truth: GroundTruth, alpha: float, move: bool = False
) -> tuple[dict[str, float], RidgeFit]:
    """Choose the settings for a Gram matrix of all rows, and give the solution under them."""
    labelled = len((examples := truth.examples).gold)
    row_weighting = examples.relative_importance, shared_groups(examples.groups)
    ridge = ExactRidge(matrix[:labelled, :labelled], *row_weighting)
    alpha, fit = _best_alpha(ridge, examples, alpha, move)
    chosen = {"alpha": alpha}
    if truth.names:
        chosen["label_names"], fit = _with_label_names(
            ridge, alpha, fit, matrix[:labelled, labelled:], truth
        )
    if examples.queries is not None:
        both = fit, _on_preferences(matrix, examples, alpha)
        pointwise, preferences = (left_out(each, examples)[1].validated.value for each in both)
        chosen["preferences"] = int(preferences > pointwise)
        fit = both[preferences > pointwise]
    return chosen, fit


def _on_vectors(weights: WeightedSum, values: Summable, shares: Mapping[str, float]) -> WeightedSum:
    """Turn the training rows' weights into weights on the kernels' vectors, where they have any."""
    if values.landmarks is None or not (own := values.of(weights.support, shares)).vectors:
        return weights
    linear = [shares[name] * (x.T @ weights.weights) for name, x in own.vectors.items()]
    centre, kept = (
        [x.mean(axis=0) for x in own.vectors.values()],
        slice(None if own.matrices else 0),
    )
    weights = replace(weights, support=weights.support[kept], weights=weights.weights[kept])
    return replace(
        weights, linear=np.concatenate(linear, dtype="f4"), centre=np.concatenate(centre)
    )


def _streamed(
    values: Summable, truth: GroundTruth, first: Mixture, tied: bool, fixed: bool
) -> tuple[WeightedSum, FitRecord, dict[str, float]]:
    """Leave the fit to the linear learner, which holds out each fold, and moves the shares on."""
    learner, importance = LinearLearner(values, first.shares, truth), truth.relative_importance
    fits, shares = learner.ridge(truth.outputs, first.alpha, importance, tied, fixed)
    weights, record = _predictor(fits.adding_up_to(1) if truth.are_classes else fits, truth)
    total = sum(shares.values()) / sum(first.shares.values())
    record.chosen, record.folds = {"alpha": first.alpha / total}, int(truth.fold.max()) + 1
    record.streamed, record.capped_fits = True, fits.capped
    record.conflicts = conflicting_duplicates([learner.features.sketch], truth)
    weights = replace(weights, support=learner.support, centre=learner.centre)
    if len(learner.support):  # their weights were learnt for the first shares
        own = next(name for name in values.of(learner.support[:1], shares).matrices)
        weights = replace(
            weights, weights=weights.weights * total * first.shares[own] / shares[own]
        )
    return weights, record, {name: share / total for name, share in shares.items()}


def left_out(fit: RidgeFit, truth: GroundTruth) -> tuple[WeightedSum, FitRecord]:
    """Turn an exact solution into weights, and its leave-one-out errors into a record."""
    return _predictor(Fits(fit.weights, fit.intercepts, _held_out(fit, truth), 0), truth)


def _predictor(fit: Fits, truth: GroundTruth) -> tuple[WeightedSum, FitRecord]:
    """Turn a solution into weights, as yet without shares or support, and a held-out record."""
    decisions, classes, unset = fit.decisions, truth.classes, np.empty(0)
    arrays = {"weights": fit.weights, "intercepts": fit.intercepts, "linear": fit.linear}
    weights = WeightedSum.of(classes, shares=unset, support=unset, **arrays)
    if truth.scored:
        weights = replace(weights, weights=fit.weights.ravel(), linear=fit.linear.ravel())
        return weights, held_out_record(None, truth, decisions[:, 0])
    if truth.are_sets:
        threshold = label_threshold(decisions, yes := truth.one_hot > 0)
        sets = MultiLabelSum(**vars(weights), never_empty=np.array(yes.any(axis=1).all()))
        # Without its only group a label would not exist, not even as a name.
        known, decisions = ~yes | (truth.groups_by_class > 1), decisions - threshold
        record = held_out_record(decisions, truth, sets.best(np.where(known, decisions, -np.inf)))
        return replace(sets, intercepts=fit.intercepts - threshold), record
    metric = truth.metric or "macro_f1"
    offsets = rare_class_offsets(decisions, truth, metric, truth.class_weights)
    offsets -= 1 / len(classes)  # so two classes meet at 0
    record = held_out_record(decisions := decisions + offsets, truth, weights.best(decisions))
    return replace(weights, intercepts=fit.intercepts + offsets), record


def _held_out(fit: RidgeFit, truth: GroundTruth) -> np.ndarray:
    """Each row's values by the model without its group, but with the mean of all rows.

    Leaving a row out moves the mean away from it. With eight rows a class, that alone would cost
    the held-out score up to 20 points, and give noise a score far below chance.
    """
    Y, groups, evidence = truth.outputs, truth.groups, truth.evidence
    sums = np.zeros((groups.max() + 1, Y.shape[1]))
    np.add.at(sums, groups, evidence[:, None] * (Y - np.average(Y, axis=0, weights=evidence)))
    sizes = np.bincount(groups, evidence)
    others = np.maximum(evidence.sum() - sizes, sizes / MOST_SHIFT)
    shifts = (sums / others[:, None])[groups] * truth.testable[:, None]
    return Y - fit.errors + RESTORED * shifts


def _on_preferences(gram: np.ndarray, truth: GroundTruth, alpha: float) -> RidgeFit:
    """Learn only the differences between a query's candidates, as the preference kernel does.

    That is a free intercept for each query, so it needs no row for each two candidates.
    """
    assert truth.queries is not None
    gram = gram.astype(float)
    for rows in rows_by_key(truth.queries):
        gram[np.ix_(rows, rows)] += QUERY_VARIANCE
    ridge = ExactRidge(gram, truth.relative_importance, shared_groups(truth.groups))
    return ridge.fit(truth.outputs, alpha)


def _best_alpha(
    ridge: ExactRidge, truth: GroundTruth, alpha: float, move: bool
) -> tuple[float, RidgeFit]:
    """Line-search α from the sample's value. Without `move`, raise it only until it is solvable."""
    counts = truth.relative_importance * truth.testable

    @cache
    def tried(step: int) -> tuple[float, Any]:
        bar.update()
        try:
            fit = ridge.fit(truth.outputs, alpha * ALPHA_STEP**step)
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


def _with_label_names(
    ridge: ExactRidge, alpha: float, fit: RidgeFit, similarities: np.ndarray, truth: GroundTruth
) -> tuple[float, RidgeFit]:
    """Start each class's value from the text's similarity to its name, times one weight.

    The ridge learns what that leaves. Being linear, it gives the best weight in closed form.
    """
    own = truth.examples
    of_names = truth.one_hot[len(similarities) :]
    of_names = of_names - of_names.mean(axis=1, keepdims=True)
    named = ridge.fit(similarities @ of_names, alpha)
    counts = (own.relative_importance * own.testable)[:, None]
    noise = np.square(fit.errors).sum(axis=1).mean()
    agreement, size = ((counts * named.errors * each.errors).sum() for each in (fit, named))
    weight = max(float(agreement / (size + noise / NAME_SPREAD**2)), 0.0)
    weights, *rest = (a - weight * b for a, b in zip(fit, named, strict=True))
    return weight, RidgeFit(np.vstack([weights, weight * of_names]), *rest)


class Mixture(NamedTuple):
    """Each kernel's share in a sum, and the ridge penalty that goes with them."""

    shares: dict[str, float]  # they add up to 1
    alpha: float


class ShareSearch:
    """Finds each kernel's share in a sum, by the leave-one-out error of ridge regression.

    A few rows cannot tell good shares from lucky ones. So the shares start from given ones, and
    their logarithms pay for moving away: the result is the most probable under a normal prior.
    """

    def __init__(self, grams: Mapping[str, np.ndarray], truth: GroundTruth) -> None:
        self._grams, self._Y, self._importance = grams, truth.outputs, truth.relative_importance
        self._groups, self._numbers = shared_groups(truth.groups), truth.groups
        self._counts = self._importance * truth.testable
        self._rows = max(truth.evidence @ truth.testable, 1)

    def best(
        self,
        start: Mapping[str, float],
        candidates: Mapping[str, float],
        alpha: float,
        spread: float,
        costly: Collection[str] = (),
    ) -> Mixture:
        """Optimise the shares of `start`, adding each candidate kernel that clearly helps.

        Those of `start` that are `costly` must clearly help too, taken together.
        """
        steps = [{name: share} for name, share in candidates.items()]
        if costly and (cheap := {k: v for k, v in start.items() if k not in costly}):
            start, steps = cheap, [start, *steps]
        mixture = self._optimised(start, alpha, spread)
        for step in steps:
            wider = self._optimised({**start, **step}, alpha, spread)
            before, after = (np.square(self.fit(c).errors).sum(axis=1) for c in (mixture, wider))
            gains = np.bincount(self._numbers, self._counts * (before - after))
            worthwhile = self._counts @ before * max(LEAST_GAIN, LEAST_ROWS / self._rows)
            if gains.sum() > max(STANDARD_ERRORS * gains.std() * np.sqrt(len(gains)), worthwhile):
                start, mixture = {**start, **step}, wider
        least = min(NEGLIGIBLE, *(share / sum(start.values()) for share in start.values())) * 0.999
        kept = {name: share for name, share in mixture.shares.items() if share > least}
        return self.solvable(kept, mixture.alpha / sum(kept.values()))

    def fit(self, mixture: Mixture) -> RidgeFit:
        return self._ridge(mixture.shares).fit(self._Y, mixture.alpha)

    def solvable(self, shares: Mapping[str, float], alpha: float) -> Mixture:
        """Normalise the shares, and raise α until it is twice what an indefinite sum needs."""
        shares = {name: share / sum(shares.values()) for name, share in shares.items()}
        ridge = self._ridge(shares)
        while True:
            try:
                ridge.fit(self._Y, alpha / 2)
                return Mixture(shares, alpha)
            except np.linalg.LinAlgError:
                alpha *= 2

    def _ridge(self, shares: Mapping[str, float]) -> ExactRidge:
        gram = sum(np.float64(share) * self._grams[name] for name, share in shares.items())
        return ExactRidge(np.asarray(gram), self._importance, self._groups)

    def _optimised(self, start: Mapping[str, float], alpha: float, spread: float) -> Mixture:
        """Move the log-shares by L-BFGS. Their sum is free meanwhile, which stands in for α."""
        from scipy.optimize import minimize

        first, rows = self.solvable(start, alpha), self._rows
        if not (spread and self._counts.any()):
            return first

        def moved(steps: np.ndarray) -> dict[str, float]:
            factors = np.exp(spread * steps).tolist()
            return {k: v * f for (k, v), f in zip(first.shares.items(), factors, strict=True)}

        def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
            bar.update()
            shares = moved(steps)
            try:
                loss, slope = self._ridge(shares).loss(self._Y, first.alpha, self._counts)
            except np.linalg.LinAlgError:
                return 1e3 * rows, steps
            slopes = np.array([v * np.vdot(slope, self._grams[k]) for k, v in shares.items()])
            loss += 1e-12
            gradient = rows * spread * slopes / loss / 2 + steps
            return (rows * np.log(loss) + steps @ steps) / 2, gradient

        with progress(None, "Weighing the kernels", unit=" steps") as bar:
            options = {"maxiter": MOST_STEPS, "gtol": 0.05}
            found = minimize(
                objective, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options
            )
        shares = moved(found.x)
        return self.solvable(shares, first.alpha / sum(shares.values()))
