"""Rows of arrays: scaling, stacking and drawing them."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Each row scaled to unit length, in 32 bits. A zero row stays zero."""
    vectors = np.ascontiguousarray(vectors, np.float32)
    norms = np.sqrt(np.vecdot(vectors, vectors))
    return vectors / np.where(norms, norms, 1)[..., None]


def stacked(bands: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """Bands of rows as one 32-bit matrix, without holding them all beside it."""
    matrix, top = np.empty((rows, 0), np.float32), 0
    for band in bands:
        matrix = matrix if top else np.empty((rows, band.shape[1]), np.float32)
        matrix[top : top + len(band)] = band
        top += len(band)
    return matrix


def shuffled(rows: int, seed: Any) -> np.ndarray:
    return np.random.default_rng(seed).permutation(rows)


def draw_rows(rows: int, count: int, seed: int | None) -> np.ndarray:
    """A sorted random sample. With one seed, a larger sample includes a smaller one."""
    return np.sort(shuffled(rows, seed)[:count])


def texts_of_rows(rows: np.ndarray, width: int) -> np.ndarray:
    """The places of some rows' texts, where each row has `width` adjacent ones."""
    return (width * rows[:, None] + np.arange(width)).ravel()


def first_of_each(labels: Iterable[object], count: int) -> np.ndarray:
    """A mask of the first `count` rows of each label."""
    counters: dict[object, Iterator[int]] = defaultdict(itertools.count)
    return np.array([next(counters[label]) < count for label in labels], bool)
