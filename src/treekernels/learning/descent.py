"""Dual coordinate descent within one block of rows, for many problems at once."""

import numpy as np

from treekernels.utils.jit import compiled


@compiled
def descend(
    gram: np.ndarray,
    values: np.ndarray,
    dual: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    ridge: np.ndarray,
    sweeps: int,
    enough: float,
) -> float:
    """Move each problem's `dual` weights and `values` in place, and return the objectives' gain.

    Apart from the rows' `gram` and `ridge`, each array has a row for each problem. A problem ends
    with a sweep that gains less than the share `enough` of what the earlier ones did.
    """
    gains, order, state = np.zeros(len(dual)), np.arange(len(gram)), 1
    for problem in range(len(dual)):
        own, weights = values[problem], dual[problem]
        for _ in range(sweeps):
            gain = 0.0
            for row in order:
                curvature = gram[row, row] + ridge[row]
                without = own[row] - gram[row, row] * weights[row]
                wanted = min(max(without, low[problem, row]), high[problem, row])
                change = np.float32((wanted - without) / curvature - weights[row])
                if change:
                    weights[row] += change
                    gain += curvature * change * change / 2
                    column = gram[row]
                    for other in range(len(own)):
                        own[other] += change * column[other]
            gains[problem] += gain
            if gain <= enough * gains[problem]:
                break
            for at in range(1, len(order)):  # in a fixed order it would take far more sweeps
                state = state * 48271 % 2147483647
                other = state % (at + 1)
                order[at], order[other] = order[other], order[at]
    return gains.sum()
