"""The many SVRs of a search, on a Gram matrix, to LIBSVM's tolerance.

Each minimises w·Kw / 2 - y·w + epsilon |w|₁, for weights w between -C and C that sum to 0. Few
weights end up off those bounds and off 0, yet nearly all of LIBSVM's steps go to them, and each
step passes over all rows. Here a round takes the rows that are furthest from optimal, and makes its
steps among those alone. Each C starts from the last one's solution.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from treekernels.learning.linear import Fits
from treekernels.utils.jit import compiled

TOLERANCE = 1e-3
SIDE = 32  # a round's rows whose weights should rise, and as many that should fall
SHRINKAGE = 0.3  # of the worst violation, in a round
ROUND_STEPS = 5000


def svr_path(
    gram: np.ndarray,
    scores: np.ndarray,
    used: np.ndarray,
    C: Sequence[float],
    epsilon: float,
    steps: int,
) -> Iterator[Fits]:
    """Yield the SVR on the rows `used` for each C, in ascending order, in at most `steps` each."""
    weights, outputs, last = np.zeros(len(scores)), np.zeros(len(scores)), 1.0
    for cost in C:
        if np.count_nonzero(abs(weights) == last) > np.count_nonzero(weights) / 2:
            weights, outputs = weights / last * cost, outputs / last * cost  # they stay on a bound
        bounds, residuals, last = used * float(cost), scores - outputs, cost
        top, bottom = _solve(gram, residuals, weights, bounds, float(epsilon), TOLERANCE, steps)
        outputs, free = scores - residuals, (weights != 0) & (abs(weights) < bounds)
        gradients = (residuals - epsilon * np.sign(weights))[free]
        intercept = gradients.mean() if free.any() else (top + bottom) / 2
        capped = int(top - bottom >= TOLERANCE)
        yield Fits(weights.copy(), np.array(intercept), outputs + intercept, capped)


@compiled
def _solve(
    gram: np.ndarray,
    residuals: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    epsilon: float,
    tolerance: float,
    steps: int,
) -> tuple[float, float]:
    """Optimise `weights` and their `residuals` in place. Return the extreme gradients."""
    up, down = np.empty(len(weights)), np.empty(len(weights))
    rows, most = np.empty(2 * SIDE, np.int64), np.empty(SIDE)
    while True:
        for k in range(len(weights)):
            up[k] = residuals[k] - _penalty_slope(weights[k], bounds[k], epsilon)
            down[k] = -residuals[k] - _penalty_slope(-weights[k], bounds[k], epsilon)
        count = _largest(up, rows, most)
        top, bottom = most[0], np.inf
        for row in rows[:count]:  # so that it is not taken twice
            bottom, down[row] = min(bottom, -down[row]), -np.inf
        count += _largest(down, rows[count:], most)
        bottom = min(bottom, -most[0])
        if steps <= 0 or not top - bottom >= tolerance:
            return top, bottom
        goal = max(SHRINKAGE * (top - bottom), tolerance / 2)
        steps -= _round(gram, residuals, weights, bounds, epsilon, rows[:count], goal, steps)


@compiled
def _penalty_slope(weight: float, bound: float, epsilon: float) -> float:
    """The L1 penalty's right derivative; infinite at the bound."""
    return np.inf if weight >= bound else epsilon if weight >= 0 else -epsilon


@compiled
def _largest(values: np.ndarray, rows: np.ndarray, most: np.ndarray) -> int:
    """Put the largest finite values into `most` and their places into `rows`. Return how many."""
    count, least, most[0] = 0, -np.inf, -np.inf
    for row in range(len(values)):
        value = values[row]
        if value > least:
            count = min(count + 1, SIDE)
            at = count - 1
            while at > 0 and most[at - 1] < value:
                rows[at], most[at] = rows[at - 1], most[at - 1]
                at -= 1
            rows[at], most[at] = row, value
            least = most[SIDE - 1] if count == SIDE else least
    return count


@compiled
def _round(
    gram: np.ndarray,
    all_residuals: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    epsilon: float,
    rows: np.ndarray,
    goal: float,
    steps: int,
) -> int:
    """Take LIBSVM's steps among `rows`, until none violates by `goal`. Return their number."""
    size = len(rows)
    block, state = np.empty((size, size)), np.empty((6, size))
    residuals, own, rise, fall = state[0], state[1], state[2], state[3]
    diagonal, gains = state[4], state[5]
    for a in range(size):
        row = rows[a]
        residuals[a], own[a], diagonal[a] = all_residuals[row], weights[row], gram[row, row]
        rise[a] = _penalty_slope(own[a], bounds[row], epsilon)
        fall[a] = _penalty_slope(-own[a], bounds[row], epsilon)
        for b in range(size):
            block[a, b] = gram[row, rows[b]]

    taken = 0
    while taken < min(steps, ROUND_STEPS):
        taken, i, j, top, best, violators = taken + 1, 0, 0, -np.inf, 0.0, 0
        for k in range(size):
            if residuals[k] - rise[k] > top:
                i, top = k, residuals[k] - rise[k]
        for k in range(size):
            violation = max(top - residuals[k] - fall[k], 0.0)
            gains[k] = violation**2 / max(diagonal[i] + diagonal[k] - 2 * block[i, k], 1e-12)
            violators += violation >= goal
        if not violators:
            break
        for k in range(size):
            if gains[k] > best:
                j, best = k, gains[k]
        # A step ends at 0 too, where the penalty has a kink.
        high, low = 0.0 if own[i] < 0 else bounds[rows[i]], 0.0 if own[j] > 0 else -bounds[rows[j]]
        curvature = max(diagonal[i] + diagonal[j] - 2 * block[i, j], 1e-12)
        step = min((top - residuals[j] - fall[j]) / curvature, high - own[i], own[j] - low)
        own[i] = high if step == high - own[i] else own[i] + step
        own[j] = low if step == own[j] - low else own[j] - step
        for k in (i, j):
            rise[k] = _penalty_slope(own[k], bounds[rows[k]], epsilon)
            fall[k] = _penalty_slope(-own[k], bounds[rows[k]], epsilon)
        for k in range(size):
            residuals[k] -= step * (block[i, k] - block[j, k])

    for a in range(size):
        row = rows[a]
        change, weights[row] = own[a] - weights[row], own[a]
        for k in range(len(all_residuals) if change else 0):
            all_residuals[k] -= change * gram[row, k]
    return taken
