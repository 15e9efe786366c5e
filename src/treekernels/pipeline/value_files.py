"""Kernel values and tuned options on disk.

Values have a row for each of a task's, and a column for each text, landmark, dimension or feature.
They are written a band of rows at a time and read through a memory map, so they may exceed memory.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from treekernels.utils.files import StrPath, read_json
from treekernels.utils.store import Format

FORMAT = Format("kernel values", 1)
TUNED = Format("tuned options", 1)


def write_values(path: StrPath, bands: Iterator[np.ndarray], landmarks: Any = None) -> None:
    with FORMAT.writing(path) as stored:
        stored.stream("values", chain([first := next(bands)], bands), np.float32, first.shape[1:])
        if landmarks is not None:
            stored.add(landmarks=np.array(landmarks, np.int64))


def read_values(path: StrPath) -> np.ndarray:
    return FORMAT.load(path)[1]["values"]


def read_tuned(path: StrPath) -> dict[str, Any]:
    TUNED.check(tuned := read_json(path), path)
    return tuned["options"]
