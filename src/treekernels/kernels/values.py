"""Finished kernel values on disk: a matrix, or one value for each pair of a data set.

A matrix has a row for each text, and a column for each text, landmark or dimension of its vectors.
It is written a band of rows at a time and read through a memory map, so it may exceed memory.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from treekernels.utils.files import StrPath
from treekernels.utils.store import Format

FORMAT = Format("kernel values", 1)


def write_values(path: StrPath, values: np.ndarray) -> None:
    FORMAT.save(path, {}, values=values.astype(np.float32))


def write_matrix(
    path: StrPath, bands: Iterable[np.ndarray], width: int, landmarks: Sequence[int] | None
) -> None:
    with FORMAT.writing(path) as stored:
        stored.stream("values", bands, np.float32, (width,))
        if landmarks is not None:
            stored.add(landmarks=np.array(landmarks, np.int64))


def read_values(path: StrPath) -> np.ndarray:
    return FORMAT.load(path)[1]["values"]


def read_landmarks(path: StrPath) -> np.ndarray | None:
    """The row of each column's text, or None if all texts are columns."""
    return FORMAT.load(path)[1].get("landmarks")


def read_columns(paths: Sequence[StrPath]) -> np.ndarray:
    """A row for each pair, and a column for each kernel."""
    return np.column_stack([read_values(path) for path in paths]).astype(float)
