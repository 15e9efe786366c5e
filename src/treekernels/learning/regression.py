"""Support vector regression, with the settings that do best in cross-validation.

The many fits of a search are solved by `working_sets`, which is ten times as fast as LIBSVM there.
The one fit that is kept is LIBSVM's.
"""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from treekernels.learning.intervals import score
from treekernels.learning.linear import LinearLearner
from treekernels.learning.validation import FitRecord, GroundTruth, Trial, choose, trial_count
from treekernels.learning.weights import (
    KernelValue,
    Regressor,
    Values,
    feature_kernel,
    in_batches,
    standardised,
)
from treekernels.utils.progress import progress
from treekernels.utils.vectors import stacked

MAX_ITERATIONS = 2_000_000  # a solver may never end on badly scaled features

# C, epsilon and the solver's tolerance are in the scores' unit. These suit scores from 0 to SCALE.
SCALE = 5
DEFAULTS = {"C": [0.3, 1, 3, 10], "epsilon": [0.1, 0.3, 0.6]}
PERCENTILES = 1, 99  # so that a few outliers do not set the unit

Grid = dict[str, Sequence[float]]


def train_in_units(
    train: Callable[..., tuple[Any, FitRecord]], values: Any, truth: GroundTruth, **grid: Any
) -> tuple[Any, FitRecord]:
    """Call a learner on scores stretched to run from 0 to 5, and convert its result back.

    So no regression depends on the scores' unit. A C or an epsilon in `grid` is in the user's
    unit. None stands for the DEFAULTS, which suit any.
    """
    relative = {name for name in DEFAULTS.keys() & grid.keys() if grid[name] is None}
    grid |= {name: DEFAULTS[name] for name in relative}
    low, high = np.percentile(truth.gold, PERCENTILES)
    unit = float(high - low or np.ptp(truth.gold)) / SCALE
    # On landmarks the loss is squared, which leaves C without a unit.
    with_unit = grid.keys() & ({"C", "epsilon"} if values.landmarks is None else {"epsilon"})
    in_users_unit = {
        name: {v: v * unit for v in grid[name]}
        if name in relative
        else {v / unit: v for v in grid[name]}
        for name in with_unit
    }
    stretched = copy(truth)  # with its folds
    stretched.gold = (truth.gold - low) / unit
    grid |= {name: list(candidates) for name, candidates in in_users_unit.items()}
    weights, record = train(values, stretched, **grid)

    record.chosen |= {name: each[record.chosen[name]] for name, each in in_users_unit.items()}
    record.decisions = record.decisions * unit + low
    record.held_out = record.decisions.tolist()
    intercept = "intercept" if hasattr(weights, "intercept") else "intercepts"
    moved = {intercept: np.asarray(getattr(weights, intercept) * unit + low)}
    moved |= {k: v * unit for k, v in vars(weights).items() if k in ("weights", "linear")}
    return replace(weights, **moved), record


def train_svr(values: Values, truth: GroundTruth, **grid: Any) -> tuple[Regressor, FitRecord]:
    """Fit an SVR to the pairs' standardised features, choosing C, epsilon and gamma."""
    features = values.features[: len(truth.gold)]
    if values.landmarks is not None:
        trials = _landmark_trials(features, values.landmarks, truth, grid)
        return choose(trials, truth, trial_count(grid))

    def fold_gram(held: np.ndarray, gamma: float) -> np.ndarray:
        _, mean, scale = standardised(features[~held])
        points = (features - mean) / scale
        bands = (feature_kernel(band, points, gamma) for band in in_batches(points))
        return stacked(bands, len(points))

    def refit(gamma: float, **settings: float) -> tuple[Regressor, int]:
        points, mean, scale = standardised(features)
        kernel = "rbf" if gamma else "linear"
        svr = fit_svr(points, truth.gold, kernel=kernel, gamma=gamma or 1.0, **settings)
        arrays = svr.support_vectors_, svr.dual_coef_[0], np.array(svr.intercept_[0])
        return Regressor(mean, scale, np.array(gamma), *arrays), svr.fit_status_

    return choose(svr_trials(fold_gram, refit, truth, **grid), truth)


def train_nothing(
    values: Values, truth: GroundTruth, *, plain_sum: bool = False
) -> tuple[KernelValue, FitRecord]:
    """Take a pair's kernel value as its score.

    Nothing is fitted, so the metric on the training pairs stands for a cross-validated one.
    """
    weights = KernelValue(np.ones(values.features.shape[1] if plain_sum else 1))
    scores, how = weights.decide(values)[: len(truth.gold)], (truth.groups, truth.seed)
    return weights, FitRecord(score(truth.judged_by, truth.gold, scores, *how, truth.queries))


def fit_svr(x: np.ndarray, scores: np.ndarray, **options: Any) -> Any:
    """Fit scikit-learn's SVR with a cap on its iterations, which `fit_status_` reports."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVR

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return SVR(max_iter=MAX_ITERATIONS, **options).fit(x, scores)


def svr_trials(
    fold_gram: Callable[[np.ndarray, float], np.ndarray],
    refit: Callable[..., tuple[Any, int]],
    truth: GroundTruth,
    C: Sequence[float],
    epsilon: Sequence[float],
    gamma: Sequence[float],
) -> Iterator[Trial]:
    """Cross-validate the exact SVR for each combination of settings.

    `fold_gram` makes all rows' Gram matrix from a mask of the held-out rows and a gamma.
    `refit` takes the three settings, and is called only for the trial that is chosen.
    """
    from treekernels.learning.working_sets import svr_path  # it imports numba

    held_out = {each: np.empty(len(truth.gold)) for each in product(C, epsilon, gamma)}
    capped, costs = Counter[tuple[float, ...]](), sorted(set(C))
    matrices = list(product(truth.fold_masks, set(gamma)))
    for held, width in progress(matrices, "Cross-validating", unit=" matrices"):
        gram = fold_gram(held, width)
        for tube in set(epsilon):
            path = svr_path(gram, truth.gold, ~held, costs, tube, MAX_ITERATIONS)
            for cost, fits in zip(costs, path, strict=True):
                held_out[cost, tube, width][held] = fits.decisions[held]
                capped[cost, tube, width] += fits.capped
        del gram  # before the next is made
    for each, predicted in held_out.items():
        settings = dict(zip(("C", "epsilon", "gamma"), each, strict=True))
        yield Trial(settings, predicted, capped[each], partial(refit, **settings))


def _landmark_trials(
    features: np.ndarray, landmarks: np.ndarray, truth: GroundTruth, grid: Grid
) -> Iterator[Trial]:
    """Cross-validate a linear SVR on Nyström features, for each combination of settings."""
    (points, mean, scale), costs = standardised(features), sorted(set(grid["C"]))
    scores, columns = truth.gold[:, None], points[landmarks]
    for gamma in dict.fromkeys(grid["gamma"]):
        values = Values(points, columns, {"rbf": feature_kernel(points, columns, gamma)}, landmarks)
        linear = LinearLearner(values, {"rbf": 1}, truth)
        for epsilon in dict.fromkeys(grid["epsilon"]):
            path = linear.path(scores - epsilon, scores + epsilon, costs, np.ones(len(scores)))
            for C, fits in zip(costs, path, strict=True):
                arrays = columns, fits.weights[:, 0], np.array(fits.intercepts[0])
                yield Trial(
                    {"C": C, "epsilon": epsilon, "gamma": gamma},
                    fits.decisions[:, 0],
                    fits.capped,
                    Regressor(mean, scale, np.array(gamma), *arrays),
                )
