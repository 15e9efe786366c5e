"""SVRs. Each takes the settings with the least squared error in cross-validation.

The folds' fits are those of `working_sets`, and the one that is kept is LIBSVM's.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from treekernels.learning.linear import landmark_solver
from treekernels.learning.validation import Record, Targets, Trial, choose, trial_count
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
MOST_ROWS = 10_000  # whose Gram matrix a search holds; LIBSVM needs none

Grid = dict[str, Sequence[float]]
Settings = dict[str, float]
# A setting's predictions for a fold's rows, and whether its fit stopped at the cap.
FoldFit = tuple[Settings, np.ndarray, int]


def train_svr(values: Values, targets: Targets, **grid: Any) -> tuple[Regressor, Record]:
    """On the pairs' standardised features, for each C, epsilon and gamma."""
    features = values.features[: len(targets.gold)]
    grid = {name: list(dict.fromkeys(line)) for name, line in grid.items()}
    if values.landmarks is not None:
        trials = _on_landmarks(features, values.landmarks, targets, grid)
        return choose(trials, targets, trial_count(grid))

    def on_fold(held: np.ndarray) -> Iterator[FoldFit]:
        _, mean, scale = standardised(features[~held])
        points = (features - mean) / scale
        fits = _fits_on_points if len(points) > MOST_ROWS else _fits_on_matrices
        return fits(points, targets.gold, held, grid)

    def fit_all(settings: Settings) -> tuple[Regressor, int]:
        points, mean, scale = standardised(features)
        svr = fit_svr(points, targets.gold, **settings)
        arrays = svr.support_vectors_, svr.dual_coef_[0], np.array(svr.intercept_[0])
        return Regressor(mean, scale, np.array(settings["gamma"]), *arrays), svr.fit_status_

    return choose(svr_trials(on_fold, fit_all, targets, _settings(grid)), targets)


def train_nothing(
    values: Values, targets: Targets, *, plain_sum: bool = False
) -> tuple[KernelValue, Record]:
    """Nothing is fitted, so the score on the training pairs stands for a cross-validated one."""
    weights = KernelValue(np.ones(values.features.shape[1] if plain_sum else 1))
    return weights, Record(targets.measure(weights.decide(values)[: len(targets.gold)]))


def fit_svr(x: np.ndarray, scores: np.ndarray, gamma: float | None = None, **options: float) -> Any:
    """LIBSVM's, on features or, without a `gamma`, on a Gram matrix."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVR

    kernel = "precomputed" if gamma is None else "rbf" if gamma else "linear"
    svr = SVR(kernel=kernel, gamma=gamma or 1.0, max_iter=MAX_ITERATIONS, **options)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return svr.fit(x, scores)


def svr_trials(
    on_fold: Callable[[np.ndarray], Iterator[FoldFit]],
    fit_all: Callable[[Settings], Any],
    targets: Targets,
    settings: Sequence[Settings],
) -> Iterator[Trial]:
    """`on_fold` takes a mask of a fold's rows, and fits the settings without them in any order."""
    held_out, capped = np.empty((len(settings), len(targets.gold))), [0] * len(settings)
    fits = ((held, *fit) for held in targets.held_out for fit in on_fold(held))
    total = len(targets.held_out) * len(settings)
    for held, each, predicted, stopped in progress(fits, "Cross-validating", total, unit=" fits"):
        held_out[index := settings.index(each), held] = predicted
        capped[index] += stopped
    return map(Trial, settings, held_out, capped, (partial(fit_all, each) for each in settings))


def fits_on_matrix(
    gram: np.ndarray, scores: np.ndarray, held: np.ndarray, C: Sequence[float], **more: float
) -> Iterator[FoldFit]:
    """For each C, with the epsilon in `more`."""
    from treekernels.learning.working_sets import svr_path  # it imports numba

    costs = sorted(set(C))
    path = svr_path(gram, scores, ~held, costs, more["epsilon"], MAX_ITERATIONS)
    for cost, fits in zip(costs, path, strict=True):
        yield {"C": cost} | more, fits.decisions[held], fits.capped


def _settings(grid: Grid) -> list[Settings]:
    names = "C", "epsilon", "gamma"
    return [dict(zip(names, each, strict=True)) for each in product(*(grid[n] for n in names))]


def _fits_on_matrices(
    points: np.ndarray, scores: np.ndarray, held: np.ndarray, grid: Grid
) -> Iterator[FoldFit]:
    for gamma in grid["gamma"]:
        bands = (feature_kernel(band, points, gamma) for band in in_batches(points))
        gram = stacked(bands, len(points))
        for epsilon in grid["epsilon"]:
            yield from fits_on_matrix(gram, scores, held, grid["C"], epsilon=epsilon, gamma=gamma)
        del gram  # before the next is made


def _fits_on_points(
    points: np.ndarray, scores: np.ndarray, held: np.ndarray, grid: Grid
) -> Iterator[FoldFit]:
    for each in _settings(grid):
        svr = fit_svr(points[~held], scores[~held], **each)
        kernel = feature_kernel(points[held], svr.support_vectors_, each["gamma"])
        yield each, kernel @ svr.dual_coef_[0] + svr.intercept_, svr.fit_status_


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
