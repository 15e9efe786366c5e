"""Finished kernel values on disk: a Gram matrix, or one value for each pair of a data set."""

from collections.abc import Sequence

import numpy as np

from treekernels.files import StrPath
from treekernels.store import Format

FORMAT = Format("kernel values", 1)


def write_values(path: StrPath, values: np.ndarray) -> None:
    FORMAT.save(path, {}, values=values.astype(np.float32))


def read_values(path: StrPath) -> np.ndarray:
    return FORMAT.load(path)[1]["values"]


def read_columns(paths: Sequence[StrPath]) -> np.ndarray:
    """A row for each pair, and a column for each kernel."""
    return np.column_stack([read_values(path) for path in paths]).astype(float)
