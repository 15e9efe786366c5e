"""Regression that does not depend on the scores' unit.

An SVR's C, its epsilon and its solver's tolerance are in that unit. So a learner sees the scores
stretched to run from 0 to 5, the scale for which the default candidates were made.
"""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from treekernels.learning.search import SearchRecord, Targets

SCALE = 5
PERCENTILES = 1, 99  # so that a few outliers do not set the unit


def train_in_units(
    train: Callable[..., tuple[Any, SearchRecord]],
    values: Any,
    targets: Targets,
    *,
    relative: Sequence[str] = (),
    **grid: Any,
) -> tuple[Any, SearchRecord]:
    """The `relative` settings are meant for that scale. The result is in the scores' own unit."""
    low, high = np.percentile(targets.gold, PERCENTILES)
    unit = float(high - low or np.ptp(targets.gold)) / SCALE
    # On landmarks the loss is squared, which leaves C without a unit.
    with_unit = grid.keys() & ({"C", "epsilon"} if values.landmarks is None else {"epsilon"})
    own = {
        name: {v: v * unit for v in grid[name]}
        if name in relative
        else {v / unit: v for v in grid[name]}
        for name in with_unit
    }
    stretched = copy(targets)  # with its folds
    stretched.gold = (targets.gold - low) / unit
    weights, record = train(values, stretched, **grid | {k: list(v) for k, v in own.items()})

    record["chosen"] |= {name: own[name][record["chosen"][name]] for name in own}
    record["held_out"] = (np.multiply(record["held_out"], unit) + low).tolist()
    intercept = "intercept" if hasattr(weights, "intercept") else "intercepts"
    moved = {intercept: np.asarray(getattr(weights, intercept) * unit + low)}
    return replace(weights, weights=weights.weights * unit, **moved), record
