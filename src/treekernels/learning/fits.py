"""What the solvers return, and how a fit that did not end is reported."""

import logging
from typing import NamedTuple

import numpy as np

log = logging.getLogger(__name__)


class Fits(NamedTuple):
    """Several problems on the same rows, solved for one C. Each is a column."""

    weights: np.ndarray
    intercepts: np.ndarray
    decisions: np.ndarray  # for every row, also those that a problem leaves out
    capped: int  # how many stopped at the solver's limit


def report_capped(count: int) -> dict[str, int]:
    if count:
        log.warning("%d fit(s) stopped at the cap on iterations", count)
    return {"capped_fits": count}
