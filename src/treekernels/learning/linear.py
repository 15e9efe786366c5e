"""Linear SVMs and SVRs with squared losses, by L-BFGS, on vectors or on Nyström features.

Both want each row's value inside an interval, and pay C times its squared distance from there.
scikit-learn's LinearSVC would take 24 bytes for each cell of the features, and one class and fold
at a time. Here all of them share each product with the features.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from treekernels.utils.progress import progress

log = logging.getLogger(__name__)

MAX_ITERATIONS = 2000
TOLERANCE = 1e-6  # of the objective's last relative fall; 32-bit products allow little less
MOST_ROTATED = 4096  # features; finding all axes of more would cost more than it saves
FIRST_AXES = 512  # that are found for more features
NEGLIGIBLE = 1e-6  # of the largest eigenvalue; kernel values hold about seven digits


class Fits(NamedTuple):
    """The solutions of several problems on the same rows, for one C. Each problem is a column."""

    weights: np.ndarray
    intercepts: np.ndarray
    decisions: np.ndarray  # for every row, also those that a problem leaves out
    capped: int  # how many stopped at the solver's limit


def linear_path(
    features: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    C: Sequence[float],
    importance: Any = 1.0,
) -> Iterator[Fits]:
    """Yield the solutions for each C, each warm-started from the last.

    A problem is a column of `low` and `high`, and leaves a row out by giving it an unbounded
    interval. `importance` multiplies C, row by row.
    """
    from scipy.optimize import minimize

    # Centred on their principal axes, the features need half the iterations. The best fit is
    # the same, because the intercept is free and the penalty knows no direction.
    mean = features.mean(axis=0, dtype=float)
    features, back = _on_principal_axes(features, mean)
    low, high = low.astype(features.dtype), high.astype(features.dtype)
    root = np.sqrt(importance).reshape(-1, 1).astype(features.dtype)
    squares = np.append(np.einsum("ij,ij->j", features, features), len(features)).astype(float)
    solution = np.zeros((len(squares), low.shape[1]))  # the last row holds the intercepts

    def values(solution: np.ndarray) -> np.ndarray:
        narrow = solution.astype(features.dtype)
        return features @ narrow[:-1] + narrow[-1]

    def objective(scaled: np.ndarray, scale: np.ndarray, cost: float) -> tuple[float, np.ndarray]:
        bar.update()
        solution = scaled.reshape(len(scale), -1) * scale
        misses = values(solution)
        misses -= np.clip(misses, low, high)
        misses *= root
        loss = np.square(solution[:-1]).sum() / 2 + cost * np.square(misses).sum(dtype=float)
        misses *= root
        gradient = 2 * cost * np.vstack([(misses.T @ features).T, misses.sum(axis=0, dtype=float)])
        gradient[:-1] += solution[:-1]
        return loss, (gradient * scale).ravel()

    for cost in C:
        scale = 1 / np.sqrt(1 + cost * squares / 2)[:, None]  # evens out the curvature
        options = {"ftol": TOLERANCE, "maxiter": MAX_ITERATIONS, "maxcor": 5}
        start = (solution / scale).ravel()
        with progress(None, "Fitting", unit=" steps") as bar:
            found = minimize(objective, start, (scale, cost), "L-BFGS-B", jac=True, options=options)
        solution = found.x.reshape(solution.shape) * scale
        capped = low.shape[1] if found.nit >= MAX_ITERATIONS else 0
        weights = back(solution[:-1])
        yield Fits(weights, solution[-1] - mean @ weights, values(solution), capped)


def _on_principal_axes(
    features: np.ndarray, mean: np.ndarray
) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """Centre and rotate the features. Also return the map from the new weights to the old."""
    if features.shape[1] <= MOST_ROTATED:
        axes = np.linalg.eigh(features.T @ features / len(features) - np.outer(mean, mean))[1]
        rotated = features @ axes.astype(features.dtype)
        rotated -= (mean @ axes).astype(features.dtype)
        return rotated, axes.__matmul__

    from sklearn.utils.extmath import randomized_svd

    # The first axes become further columns, and are taken out of the others.
    width, count = features.shape[1], min(FIRST_AXES, len(features))
    rotated = np.empty((len(features), width + count), features.dtype)
    rest = np.subtract(features, mean.astype(features.dtype), out=rotated[:, :width])
    first = randomized_svd(rest, count, n_iter=1, random_state=0)[2].T
    for rows in np.array_split(rotated, len(rotated) // 1024 + 1):
        rows[:, width:] = rows[:, :width] @ first
        rows[:, :width] -= rows[:, width:] @ first.T
    return rotated, lambda w: w[:width] + first @ (w[width:] - first.T @ w[:width])


def projection(gram: np.ndarray) -> np.ndarray:
    """Compute the Nyström map, from kernel values with the landmarks to features.

    `gram` is the landmarks' own matrix. Directions of negative eigenvalue are dropped. Such a
    kernel's values need not be small along a direction of small eigenvalue, so none counts as
    smaller than the most negative is large.
    """
    values, vectors = np.linalg.eigh(np.asarray(gram, float))
    kept = np.flatnonzero(values > NEGLIGIBLE * max(values[-1], 0))[::-1]
    if negative := (values < -NEGLIGIBLE * abs(values[-1])).sum():
        log.info("The kernel is indefinite: %d of %d directions are dropped", negative, len(values))
    return vectors[:, kept] / np.sqrt(np.maximum(values[kept], -values[0]))


def landmark_solver(values: np.ndarray, landmarks: np.ndarray) -> Callable[..., Iterator[Fits]]:
    """Make a `linear_path` on Nyström features, whose weights apply to the landmarks."""
    to_features = projection(values[landmarks])
    features = values @ to_features.astype(values.dtype)

    def path(*problems: Any) -> Iterator[Fits]:
        for fits in linear_path(features, *problems):
            yield fits._replace(weights=to_features @ fits.weights)

    return path
