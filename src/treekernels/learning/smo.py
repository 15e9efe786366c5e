"""The SVM on a Gram matrix, by sequential minimal optimisation.

It solves LIBSVM's problem to LIBSVM's tolerance. scikit-learn's SVC needs a 64-bit copy of the
matrix for each fold and starts each C from nothing. This reads rows where they lie, in a memory
map too, and starts from the last C's solution.
"""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any

import numpy as np

from treekernels.learning.fits import Fits
from treekernels.utils.jit import compiled

TOLERANCE = 1e-3
MAX_SWEEPS = 100_000  # a badly scaled matrix may never converge
SWEEPS_PER_ROW = 500  # the cap for few rows; at C = 1000, 24 rows of rank 3 need about 120
AFTER_A_CAP = 0.05  # the cap's share for later fits, since the matrix will stall them too


def svm_path(
    gram: np.ndarray, signs: np.ndarray, C: Sequence[float], importance: Any = 1.0
) -> Iterator[Fits]:
    """Yield the SVMs for each C, in ascending order, each warm-started from the last.

    `signs` has a column for each binary problem: ±1, or 0 for a row that it leaves out.
    `gram` may have further rows and columns after those of `signs`. They are never read.
    `importance` multiplies C, row by row.
    """
    gram, signs = np.ascontiguousarray(gram), np.ascontiguousarray(signs.T, float)
    weights, outputs = np.zeros_like(signs), np.zeros_like(signs)
    sweeps = cap = min(MAX_SWEEPS, SWEEPS_PER_ROW * signs.shape[1])
    for value in (cost * importance for cost in C):
        intercepts, capped = np.empty(len(signs)), 0
        for at, own in enumerate(signs):
            intercepts[at], converged = _solve(gram, own, weights[at], outputs[at], value, sweeps)
            if not converged:
                sweeps, capped = ceil(cap * AFTER_A_CAP), capped + 1
        yield Fits(weights.T.copy(), intercepts, outputs.T + intercepts, capped)


def _solve(
    gram: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
    outputs: np.ndarray,
    C: Any,
    sweeps: int,
) -> tuple[float, bool]:
    """Optimise `weights` and `outputs` = gram @ weights. Return intercept and convergence."""
    low, high = np.minimum(C * signs, 0), np.maximum(C * signs, 0)
    for _ in range(sweeps):
        # The gradient, and the rows whose weights can go up or down: LIBSVM's I_up and I_low.
        gradient = signs - outputs
        up, down = np.flatnonzero(weights < high), np.flatnonzero(weights > low)
        top, bottom = gradient[up].max(initial=-np.inf), gradient[down].min(initial=np.inf)
        middle = (top + bottom) / 2
        if top - bottom < TOLERANCE:
            free = (low < weights) & (weights < high)
            return gradient[free].mean() if free.any() else middle, True
        # Pairing many rows at once spares the search through all rows that LIBSVM makes for each.
        up, down = up[gradient[up] > middle], down[gradient[down] < middle]
        up, down = up[np.argsort(-gradient[up])], down[np.argsort(gradient[down])]
        _sweep(gram, signs, weights, outputs, low, high, up, down, (top - bottom) / 4)
    return middle, False


@compiled
def _sweep(
    gram: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
    outputs: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    up: np.ndarray,
    down: np.ndarray,
    min_violation: float,
) -> None:
    """Take one SMO step for each pair of an `up` row and a `down` row."""
    for pair in range(min(len(up), len(down))):
        i, j = up[pair], down[pair]
        violation = (signs[i] - outputs[i]) - (signs[j] - outputs[j])
        if violation > min_violation:
            # Where an indefinite matrix curves the wrong way, the step goes to a bound.
            curvature = max(np.float64(gram[i, i]) + gram[j, j] - 2.0 * gram[i, j], 1e-12)
            step = min(violation / curvature, high[i] - weights[i], weights[j] - low[j])
            weights[i] = min(weights[i] + step, high[i])
            weights[j] = max(weights[j] - step, low[j])
            for k in range(len(outputs)):
                outputs[k] += step * (gram[i, k] - gram[j, k])
