"""The SVM on a Gram matrix, by sequential minimal optimisation.

It solves LIBSVM's problem to LIBSVM's tolerance. scikit-learn's SVC needs a 64-bit copy of the
matrix for each fold and starts each C from nothing. This reads a large one's rows where they
lie, in a memory map too, and starts from the last C's solution.
"""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any

import numpy as np

from treekernels.learning.linear import Fits
from treekernels.utils.jit import compiled
from treekernels.utils.progress import progress

TOLERANCE = 1e-3
MAX_SWEEPS = 100_000  # a badly scaled matrix may never converge
SWEEPS_PER_ROW = 500  # the cap for few rows; at C = 1000, 24 rows of rank 3 need about 120
AFTER_A_CAP = 0.05  # the cap's share for later fits, since the matrix will stall them too
MOST_COPIED = 8192  # rows


def svm_path(
    gram: np.ndarray, signs: np.ndarray, C: Sequence[float], importance: Any = 1.0
) -> Iterator[Fits]:
    """Yield the SVMs for each C, in ascending order, each warm-started from the last.

    `signs` has a column for each binary problem: ±1, or 0 for a row that it leaves out.
    `gram` may have further rows and columns after those of `signs`. They are never read.
    `importance` multiplies C, row by row.
    """
    gram, signs = np.ascontiguousarray(gram), np.ascontiguousarray(signs.T, float)
    if not gram.flags.writeable and (size := signs.shape[1]) <= MOST_COPIED:
        gram = gram[:size, :size].copy()  # a mapped file has small pages, which are slower to find
    weights, outputs = np.zeros_like(signs), np.zeros_like(signs)
    sweeps = cap = min(MAX_SWEEPS, SWEEPS_PER_ROW * signs.shape[1])
    for value in (cost * importance for cost in C):
        intercepts, capped = np.empty(len(signs)), 0
        for at, own in enumerate(progress(signs, "Fitting", unit=" SVMs")):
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
    rows, keys = np.empty((2, len(signs)), np.int64), np.empty((2, len(signs)))
    for _ in range(sweeps):
        top, bottom, ups, downs = _violators(signs, weights, outputs, low, high, rows, keys)
        if top - bottom < TOLERANCE:
            free = (low < weights) & (weights < high)
            return (signs - outputs)[free].mean() if free.any() else (top + bottom) / 2, True
        # Pairing many rows at once spares the search through all rows that LIBSVM makes for each.
        up, down = rows[0][keys[0, :ups].argsort()], rows[1][keys[1, :downs].argsort()]
        _sweep(gram, signs, weights, outputs, low, high, up, down, (top - bottom) / 4)
    return (top + bottom) / 2, False


@compiled
def _violators(
    signs: np.ndarray,
    weights: np.ndarray,
    outputs: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    rows: np.ndarray,
    keys: np.ndarray,
) -> tuple[float, float, int, int]:
    """Find the extreme gradients of the rows that can go up or down: LIBSVM's I_up and I_low.

    The rows beyond the middle of those go into `rows`, with `keys` to sort the worst to the front.
    Also return their counts. No loop here branches, since no branch could be predicted.
    """
    top, bottom, ups, downs = -np.inf, np.inf, 0, 0
    for k in range(len(signs)):
        gradient = signs[k] - outputs[k]
        keys[0, k] = gradient if weights[k] < high[k] else -np.inf
        keys[1, k] = gradient if weights[k] > low[k] else np.inf
    for k in range(len(signs)):
        top, bottom = max(top, keys[0, k]), min(bottom, keys[1, k])
    middle = (top + bottom) / 2
    for k in range(len(signs)):
        up, down = keys[0, k], keys[1, k]
        rows[0, np.uint64(ups)], keys[0, np.uint64(ups)] = k, -up
        rows[1, np.uint64(downs)], keys[1, np.uint64(downs)] = k, down
        ups, downs = ups + (up > middle), downs + (down < middle)
    return top, bottom, ups, downs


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
    """Take one SMO step for each pair of an `up` row and a `down` row.

    Steps wait to be added to `outputs` four at a time, as memory serves eight rows faster than two.
    """
    pairs, steps, waiting = np.empty(4, np.int64), np.empty(4), 0
    for pair in range(min(len(up), len(down))):
        i, j = up[pair], down[pair]
        output_i, output_j = outputs[i], outputs[j]
        for at in range(waiting):
            a, b = up[pairs[at]], down[pairs[at]]
            output_i += steps[at] * (gram[a, i] - gram[b, i])
            output_j += steps[at] * (gram[a, j] - gram[b, j])
        violation = (signs[i] - output_i) - (signs[j] - output_j)
        if violation > min_violation:
            # Where an indefinite matrix curves the wrong way, the step goes to a bound.
            curvature = max(np.float64(gram[i, i]) + gram[j, j] - 2.0 * gram[i, j], 1e-12)
            step = min(violation / curvature, high[i] - weights[i], weights[j] - low[j])
            weights[i] = min(weights[i] + step, high[i])
            weights[j] = max(weights[j] - step, low[j])
            pairs[waiting], steps[waiting], waiting = pair, step, waiting + 1
        if waiting == 4:
            a0, a1, a2, a3 = up[pairs[0]], up[pairs[1]], up[pairs[2]], up[pairs[3]]
            b0, b1, b2, b3 = down[pairs[0]], down[pairs[1]], down[pairs[2]], down[pairs[3]]
            s0, s1, s2, s3, waiting = steps[0], steps[1], steps[2], steps[3], 0
            for k in range(len(outputs)):
                total = outputs[k] + s0 * (gram[a0, k] - gram[b0, k])
                total += s1 * (gram[a1, k] - gram[b1, k])
                total += s2 * (gram[a2, k] - gram[b2, k])
                outputs[k] = total + s3 * (gram[a3, k] - gram[b3, k])
    for at in range(waiting):
        a, b, step = up[pairs[at]], down[pairs[at]], steps[at]
        for k in range(len(outputs)):
            outputs[k] += step * (gram[a, k] - gram[b, k])
