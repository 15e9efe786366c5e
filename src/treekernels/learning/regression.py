"""SVRs. Each takes the settings with the least squared error in cross-validation."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from treekernels.learning.landmarks import landmark_solver
from treekernels.learning.search import SearchRecord, Targets, Trial, choose
from treekernels.learning.weights import (
    Regressor,
    Unsupervised,
    Values,
    feature_kernel,
    standardised,
)

MAX_ITERATIONS = 2_000_000  # LIBSVM may never end on badly scaled features

Grid = dict[str, Sequence[float]]


def train_svr(values: Values, targets: Targets, **grid: Any) -> tuple[Regressor, SearchRecord]:
    """On the pairs' standardised features, for each C, epsilon and gamma."""
    features = values.features[: len(targets.gold)]
    if values.landmarks is not None:
        return choose(_on_landmarks(features, values.landmarks, targets, grid), targets)

    def split(held: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points, mean, scale = standardised(features[~held])
        return points, (features[held] - mean) / scale

    def fit_all(settings: dict[str, float]) -> tuple[Regressor, int]:
        points, mean, scale = standardised(features)
        svr = fit_svr(points, targets.gold, **settings)
        arrays = svr.support_vectors_, svr.dual_coef_[0], np.array(svr.intercept_[0])
        return Regressor(mean, scale, np.array(settings["gamma"]), *arrays), svr.fit_status_

    names = "C", "epsilon", "gamma"
    settings = [dict(zip(names, each, strict=True)) for each in product(*(grid[n] for n in names))]
    return choose(svr_trials(split, fit_all, targets, settings), targets)


def train_nothing(values: Values, targets: Targets) -> tuple[Unsupervised, SearchRecord]:
    """Nothing is fitted, so the score on the training pairs stands for a cross-validated one."""
    predicted = values.features[: len(targets.gold), 0]
    return Unsupervised(), {"chosen": {}, "validated": targets.measure(predicted)}


def fit_svr(x: np.ndarray, scores: np.ndarray, gamma: float | None = None, **options: float) -> Any:
    """LIBSVM's, on features or, without a `gamma`, on a Gram matrix."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVR

    kernel = "precomputed" if gamma is None else "rbf" if gamma else "linear"
    svr = SVR(kernel=kernel, gamma=gamma or 1.0, max_iter=MAX_ITERATIONS, **options)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return svr.fit(x, scores)


def svr_trials(
    split: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
    fit_all: Callable[[dict[str, float]], Any],
    targets: Targets,
    settings: Sequence[dict[str, float]],
) -> Iterator[Trial]:
    """`split` gives the SVR's input for the rows outside a fold, and for those inside."""
    scores = targets.gold
    held_out, capped = np.empty((len(settings), len(scores))), [0] * len(settings)
    for held in targets.held_out:
        known, new = split(held)
        for index, each in enumerate(settings):
            svr = fit_svr(known, scores[~held], **each)
            if "gamma" in each:
                kernel = feature_kernel(new, svr.support_vectors_, each["gamma"])
            else:
                kernel = new[:, svr.support_]
            held_out[index, held] = kernel @ svr.dual_coef_[0] + svr.intercept_
            capped[index] += svr.fit_status_
    return map(Trial, settings, held_out, capped, (partial(fit_all, each) for each in settings))


def _on_landmarks(
    features: np.ndarray, landmarks: np.ndarray, targets: Targets, grid: Grid
) -> Iterator[Trial]:
    """A linear SVR on Nyström features."""
    (points, mean, scale), costs = standardised(features), sorted(set(grid["C"]))
    scores, fold, columns = targets.gold[:, None], targets.fold, points[landmarks]
    # A problem without each fold, and then one with all rows.
    slack = np.where(fold[:, None] == np.arange(fold.max() + 2), np.inf, 0)
    for gamma in grid["gamma"]:
        solver = landmark_solver(feature_kernel(points, columns, gamma), landmarks)
        for epsilon in grid["epsilon"]:
            path = solver(scores - epsilon - slack, scores + epsilon + slack, costs)
            for C, fits in zip(costs, path, strict=True):
                arrays = columns, fits.weights[:, -1], np.array(fits.intercepts[-1])
                yield Trial(
                    {"C": C, "epsilon": epsilon, "gamma": gamma},
                    fits.decisions[np.arange(len(fold)), fold],
                    fits.capped,
                    Regressor(mean, scale, np.array(gamma), *arrays),
                )
