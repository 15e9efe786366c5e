"""Training a regressor. Every choice is made by cross-validation on the rows given."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from treekernels.data.landmarks import choose_landmarks
from treekernels.learning.fits import report_capped
from treekernels.learning.linear import linear_path
from treekernels.learning.models import Regressor
from treekernels.learning.projection import projection
from treekernels.learning.scores import pearson
from treekernels.learning.search import Trial, choose, plain_folds
from treekernels.utils.errors import InputError
from treekernels.utils.progress import progress

MAX_ITERATIONS = 2_000_000  # LIBSVM may never end on badly scaled features

Grid = dict[str, Sequence[float]]


def train_regressor(
    features: np.ndarray,
    scores: np.ndarray,
    groups: Sequence[str | int],
    *,
    folds: int,
    seed: int,
    landmarks: int | None = None,
    **grid: Sequence[float],
) -> tuple[Regressor, dict[str, Any]]:
    """Take the C, epsilon and gamma with the least squared error. A group's rows share a fold."""
    if not np.ptp(scores):
        raise InputError("the training pairs all have the same score")
    fold = plain_folds(groups, folds, seed)
    if landmarks is None:
        search = _exact(features, scores, fold, grid)
    else:
        rows = choose_landmarks(len(scores), landmarks, seed)
        search = _on_landmarks(features, scores, fold, grid, rows)

    trials = list(progress(search, "Choosing the SVR", unit=" settings"))
    losses = np.square([trial.held_out - scores for trial in trials])
    best, held_out = choose(trials, losses, fold)
    model, capped = (best.model, 0) if best.model else fit_svr(features, scores, **best.settings)
    record = {
        "chosen": best.settings,
        "validated": float(pearson(held_out, scores)),
        "held_out": held_out.tolist(),
        "folds": int(fold.max()) + 1,
    }
    if landmarks is not None:
        record["landmarks"] = len(rows)
    return model, report_capped(capped + sum(trial.capped for trial in trials)) | record


def fit_svr(
    features: np.ndarray, scores: np.ndarray, *, C: float, epsilon: float, gamma: float
) -> tuple[Regressor, int]:
    """The second result is 1 if the fit stopped at the cap."""
    scaler = StandardScaler().fit(features)
    kernel: dict[str, Any] = {"kernel": "rbf", "gamma": gamma} if gamma else {"kernel": "linear"}
    svr = SVR(C=C, epsilon=epsilon, max_iter=MAX_ITERATIONS, **kernel)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svr.fit(scaler.transform(features), scores)
    arrays = svr.support_vectors_, svr.dual_coef_[0], np.array(svr.intercept_[0])
    return Regressor(scaler.mean_, scaler.scale_, np.array(gamma), *arrays), svr.fit_status_


def _exact(
    features: np.ndarray, scores: np.ndarray, fold: np.ndarray, grid: Grid
) -> Iterator[Trial]:
    for C, epsilon, gamma in product(grid["C"], grid["epsilon"], grid["gamma"]):
        settings = {"C": C, "epsilon": epsilon, "gamma": gamma}
        held_out, capped = np.empty(len(scores)), 0
        for held in fold == np.unique(fold)[:, None]:
            model, stopped = fit_svr(features[~held], scores[~held], **settings)
            held_out[held] = model.predict(features[held])
            capped += stopped
        yield Trial(settings, held_out, capped)


def _on_landmarks(
    features: np.ndarray, scores: np.ndarray, fold: np.ndarray, grid: Grid, landmarks: list[int]
) -> Iterator[Trial]:
    """A linear SVR on Nyström features, with its weights put back on the landmarks."""
    scaler, costs = StandardScaler().fit(features), sorted(set(grid["C"]))
    points, unset = scaler.transform(features[landmarks]), np.empty(0)
    # A problem without each fold, and then one with all rows.
    slack = np.where(fold[:, None] == np.arange(fold.max() + 2), np.inf, 0)
    for gamma in grid["gamma"]:
        blank = Regressor(scaler.mean_, scaler.scale_, np.array(gamma), points, unset, unset)
        to_features = projection(blank.kernel(features[landmarks]))
        mapped = replace(blank, weights=to_features, intercept=np.array(0)).predict(features)
        for epsilon in grid["epsilon"]:
            low, high = scores[:, None] - epsilon - slack, scores[:, None] + epsilon + slack
            for C, fits in zip(costs, linear_path(mapped, low, high, costs), strict=True):
                weights, intercept = to_features @ fits.weights[:, -1], fits.intercepts[-1]
                yield Trial(
                    {"C": C, "epsilon": epsilon, "gamma": gamma},
                    fits.decisions[np.arange(len(fold)), fold],
                    fits.capped,
                    replace(blank, weights=weights, intercept=np.array(intercept)),
                )
