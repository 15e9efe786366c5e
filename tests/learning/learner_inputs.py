"""Calling the learners on plain arrays."""

import numpy as np

from treekernels.learning.validation import GroundTruth
from treekernels.learning.weights import Values


def on_matrix(matrix, landmarks=None):
    return Values(none := np.empty((len(matrix), 0)), none, {"kernel": matrix}, landmarks)


def on_features(features, landmarks=None):
    return Values(features, features, {}, landmarks)


def targets(gold, folds, seed=0):
    """Floats are scores. No two rows are the same example."""
    return GroundTruth(gold, np.arange(len(gold)), gold.dtype.kind == "f", folds, seed)
