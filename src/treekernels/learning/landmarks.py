"""The Nyström map: features from a row's kernel values with a few landmark rows."""

import logging
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from treekernels.learning.fits import Fits
from treekernels.learning.linear import linear_path

log = logging.getLogger(__name__)

NEGLIGIBLE = 1e-6  # of the largest eigenvalue; kernel values hold about seven digits


def projection(gram: np.ndarray) -> np.ndarray:
    """The matrix that turns kernel values with the landmarks into features, from theirs.

    Directions of negative eigenvalue are dropped. Such a kernel's values need not be small along
    a direction of small eigenvalue, so none counts as smaller than the most negative is large.
    """
    values, vectors = np.linalg.eigh(np.asarray(gram, float))
    kept = np.flatnonzero(values > NEGLIGIBLE * max(values[-1], 0))[::-1]
    if negative := (values < -NEGLIGIBLE * abs(values[-1])).sum():
        log.info("The kernel is indefinite: %d of %d directions are dropped", negative, len(values))
    return vectors[:, kept] / np.sqrt(np.maximum(values[kept], -values[0]))


def landmark_solver(values: np.ndarray, landmarks: np.ndarray) -> Callable[..., Iterator[Fits]]:
    """`linear_path` on the Nyström features, with its weights put back on the landmarks."""
    to_features = projection(values[landmarks])
    features = values @ to_features.astype(values.dtype)

    def path(*problems: Any) -> Iterator[Fits]:
        for fits in linear_path(features, *problems):
            yield fits._replace(weights=to_features @ fits.weights)

    return path
