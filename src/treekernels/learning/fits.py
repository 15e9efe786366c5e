"""What the solvers return."""

from typing import NamedTuple

import numpy as np


class Fits(NamedTuple):
    """Several problems on the same rows, solved for one C. Each is a column."""

    weights: np.ndarray
    intercepts: np.ndarray
    decisions: np.ndarray  # for every row, also those that a problem leaves out
    capped: int  # how many stopped at the solver's limit
