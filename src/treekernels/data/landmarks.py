"""Drawing landmarks: the few training texts that stand for all in a large task."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from treekernels.data.datasets import Dataset


def choose_landmarks(rows: int, count: int, seed: int | None) -> list[int]:
    """Sorted rows, drawn evenly. With one seed, more landmarks include the fewer."""
    return sorted(np.random.default_rng(seed).permutation(rows)[:count].tolist())


def landmark_rows(landmarks: Mapping[str, Any] | None) -> list[int] | None:
    """A task's landmarks, which are the same in every job. None stands for all its texts."""
    if landmarks is None:
        return None
    training = Dataset.load(landmarks["dataset"]).train
    return choose_landmarks(len(training), landmarks["count"], landmarks["seed"])
