"""Rows of arrays: scaling, stacking and drawing them."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Scale each row to unit length, as float32. A zero row stays zero."""
    vectors = np.ascontiguousarray(vectors, np.float32)
    norms = np.sqrt(np.vecdot(vectors, vectors))
    return vectors / np.where(norms, norms, 1)[..., None]


def stacked(bands: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """Stack blocks of rows into one float32 matrix, holding only one block at a time."""
    matrix, top = np.empty((rows, 0), np.float32), 0
    for band in bands:
        matrix = matrix if top else np.empty((rows, band.shape[1]), np.float32)
        matrix[top : top + len(band)] = band
        top += len(band)
    return matrix


def shuffled(rows: int, seed: Any) -> np.ndarray:
    return np.random.default_rng(seed).permutation(rows)


def draw_rows(rows: int, count: int, seed: int | None) -> np.ndarray:
    """Draw sorted row indices at random. With one seed, a larger sample includes a smaller."""
    return np.sort(shuffled(rows, seed)[:count])


def texts_of_rows(rows: np.ndarray, width: int) -> np.ndarray:
    """Turn row indices into text indices, where each row has `width` adjacent texts."""
    return (width * rows[:, None] + np.arange(width)).ravel()


def first_of_each(labels: Iterable[object], count: int) -> np.ndarray:
    """Mark the first `count` rows of each label in a boolean mask."""
    counters: dict[object, Iterator[int]] = defaultdict(itertools.count)
    return np.array([next(counters[label]) < count for label in labels], bool)


def gram_of(vectors: Any, others: Any = None) -> np.ndarray:
    """The dot products of dense or sparse rows with each other, or with `others`."""
    products = vectors @ (vectors if others is None else others).T
    return products if isinstance(products, np.ndarray) else products.toarray()


def joined_rows(bands: Sequence[Any]) -> Any:
    """Stack dense or sparse blocks of rows."""
    from scipy.sparse import issparse, vstack

    return bands[0] if len(bands) == 1 else (vstack if issparse(bands[0]) else np.vstack)(bands)


def side_by_side(vectors: Iterable[Any], weights: np.ndarray) -> np.ndarray:
    """Multiply by the weights as if the dense or sparse vectors were joined, end to end."""
    total, start = 0, 0
    for each in vectors:
        total, start = total + each @ weights[start:][: each.shape[1]], start + each.shape[1]
    if start != len(weights):
        raise ValueError("the weights do not fit the vectors")
    return np.asarray(total)
