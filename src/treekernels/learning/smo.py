"""The SVM on a Gram matrix, by sequential minimal optimisation.

It solves LIBSVM's problem to LIBSVM's tolerance. scikit-learn's SVC needs a 64-bit copy of the
matrix for each fold and starts each C from nothing. This reads rows where they lie, in a memory
map too, and starts from the last C's solution.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from treekernels.learning.fits import Fits
from treekernels.utils.jit import compiled

TOLERANCE = 1e-3
MAX_SWEEPS = 100_000  # a badly scaled matrix may never converge


def svm_path(
    gram: np.ndarray, signs: np.ndarray, C: Sequence[float], importance: Any = 1.0
) -> Iterator[Fits]:
    """Fits for each C, which must rise. `signs` is ±1, or 0 for a row that a problem leaves out.

    `gram` may have further rows and columns after those of `signs`. They are never read.
    `importance` multiplies C, row by row.
    """
    gram, signs = np.ascontiguousarray(gram), np.ascontiguousarray(signs.T, float)
    weights, sums = np.zeros_like(signs), np.zeros_like(signs)
    for value in (cost * importance for cost in C):
        problems = zip(signs, weights, sums, strict=True)
        intercepts, ended = np.array([_solve(gram, *problem, value) for problem in problems]).T
        yield Fits(weights.T.copy(), intercepts, sums.T + intercepts, int((ended == 0).sum()))


def _solve(
    gram: np.ndarray, signs: np.ndarray, weights: np.ndarray, sums: np.ndarray, C: Any
) -> tuple[float, bool]:
    """Improve `weights` and `sums`, which is gram @ weights. Return the intercept, and success."""
    low, high = np.minimum(C * signs, 0), np.maximum(C * signs, 0)
    for _ in range(MAX_SWEEPS):
        slope = signs - sums
        rising, falling = np.flatnonzero(weights < high), np.flatnonzero(weights > low)
        top, bottom = slope[rising].max(initial=-np.inf), slope[falling].min(initial=np.inf)
        middle = (top + bottom) / 2
        if top - bottom < TOLERANCE:
            free = (low < weights) & (weights < high)
            return slope[free].mean() if free.any() else middle, True
        # Pairing many rows at once spares the search through all rows that LIBSVM makes for each.
        rising, falling = rising[slope[rising] > middle], falling[slope[falling] < middle]
        rising, falling = rising[np.argsort(-slope[rising])], falling[np.argsort(slope[falling])]
        _sweep(gram, signs, weights, sums, low, high, rising, falling, (top - bottom) / 4)
    return middle, False


@compiled
def _sweep(
    gram: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    rising: np.ndarray,
    falling: np.ndarray,
    least_gain: float,
) -> None:
    """Move weight from each falling row to its rising partner, as far as is best."""
    for pair in range(min(len(rising), len(falling))):
        i, j = rising[pair], falling[pair]
        gain = (signs[i] - sums[i]) - (signs[j] - sums[j])
        if gain > least_gain:
            # Where an indefinite matrix curves the wrong way, the step goes to a bound.
            curvature = max(np.float64(gram[i, i]) + gram[j, j] - 2.0 * gram[i, j], 1e-12)
            step = min(gain / curvature, high[i] - weights[i], weights[j] - low[j])
            weights[i] = min(weights[i] + step, high[i])
            weights[j] = max(weights[j] - step, low[j])
            for k in range(len(sums)):
                sums[k] += step * (gram[i, k] - gram[j, k])
