"""Arithmetic on rows of vectors."""

import numpy as np


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Each row scaled to unit length, in 32 bits. A zero row stays zero."""
    vectors = np.ascontiguousarray(vectors, np.float32)
    norms = np.sqrt(np.vecdot(vectors, vectors))
    return vectors / np.where(norms, norms, 1)[..., None]
