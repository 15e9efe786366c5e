"""Regression that does not depend on the scores' unit.

An SVR's C, its epsilon and its solver's tolerance are in that unit. So a learner sees the scores
stretched to run from 0 to 5, the scale for which the default candidates were made.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from treekernels.learning.validation import Record, Targets

SCALE = 5
DEFAULTS = {"C": [0.3, 1, 3, 10], "epsilon": [0.1, 0.3, 0.6]}
PERCENTILES = 1, 99  # so that a few outliers do not set the unit


def train_in_units(
    train: Callable[..., tuple[Any, Record]], values: Any, targets: Targets, **grid: Any
) -> tuple[Any, Record]:
    """Call `train` on the stretched scores, and return its result in the scores' own unit.

    A C or an epsilon in `grid` is in that unit. None stands for the DEFAULTS, which suit any.
    """
    relative = {name for name in DEFAULTS.keys() & grid.keys() if grid[name] is None}
    grid |= {name: DEFAULTS[name] for name in relative}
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

    record.chosen |= {name: own[name][record.chosen[name]] for name in own}
    record.decisions = record.decisions * unit + low
    record.held_out = record.decisions.tolist()
    intercept = "intercept" if hasattr(weights, "intercept") else "intercepts"
    moved = {intercept: np.asarray(getattr(weights, intercept) * unit + low)}
    return replace(weights, weights=weights.weights * unit, **moved), record
