"""Counts -> positive PMI -> truncated SVD."""

import logging
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from treekernels.space.counts import Counts
from treekernels.space.word_space import FORMAT, WordSpace
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath

log = logging.getLogger(__name__)

BATCH_CELLS = 4_000_000
NEGLIGIBLE = 1e-5  # of the largest singular value


class Folding(NamedTuple):
    """The weights and the projection that fold a new row of counts into a space."""

    contexts: np.ndarray  # proportional to P(c)
    projection: np.ndarray  # V Σ^(singular_power - 1)

    def vectors(self, counts: sparse.csr_array) -> np.ndarray:
        return _weighted(counts, self.contexts) @ self.projection

    @classmethod
    def load(cls, space: StrPath) -> "Folding":
        """Read it from the folder of a space that the workflow built."""
        arrays = FORMAT.load(space)[1]
        if "projection" not in arrays:
            raise InputError(f"{space} is of an earlier release; delete it, and run again")
        return cls(arrays["contexts"], arrays["projection"])


def ppmi(counts: sparse.csr_array, context_power: float) -> sparse.csr_array:
    """max(0, log P(c | w) / P(c)), where P(c) follows c's count raised to `context_power`."""
    return _weighted(counts, _contexts(counts, context_power))


def _batches(counts: sparse.csr_array) -> list[tuple[int, int]]:
    """Split the rows into ranges, since 64-bit copies of all cells would dwarf the result."""
    cuts = np.searchsorted(counts.indptr, np.arange(BATCH_CELLS, counts.nnz, BATCH_CELLS))
    return list(pairwise(np.unique([0, *cuts, counts.shape[0]])))


def _contexts(counts: sparse.csr_array, power: float) -> np.ndarray:
    return sum(counts[a:b].sum(axis=0, dtype=float) for a, b in _batches(counts)) ** power


def _weighted(counts: sparse.csr_array, contexts: np.ndarray) -> sparse.csr_array:
    weights = sparse.csr_array(counts.shape, dtype=np.float32)
    weights.data = np.empty(counts.nnz, np.float32)
    weights.indices, weights.indptr = counts.indices.copy(), counts.indptr.copy()
    for a, b in _batches(counts):
        rows = counts[a:b]
        words = np.repeat(rows.sum(axis=1, dtype=float), np.diff(rows.indptr))
        pmi = np.log(rows.data / words * contexts.sum() / contexts[rows.indices])
        weights.data[counts.indptr[a] : counts.indptr[b]] = np.maximum(pmi, 0)
    weights.eliminate_zeros()
    return weights


def reduce(counts: Counts, **settings: Any) -> WordSpace:
    return factorise(counts, **settings)[0]


def factorise(
    counts: Counts, *, dim: int, context_power: float, singular_power: float, seed: int
) -> tuple[WordSpace, Folding]:
    """Return the space, whose vectors are the rows of U Σ^singular_power, and its folding."""
    contexts = _contexts(counts.matrix, context_power)
    weights = _weighted(counts.matrix, contexts)
    if dim > min(weights.shape):
        raise InputError(
            f"the corpus gives {weights.shape[0]} words and {weights.shape[1]} contexts, too few "
            f"for {dim} dimensions; lower space.dim (--dim)"
        )
    log.info("SVD of %d words by %d contexts, %d cells filled", *weights.shape, weights.nnz)
    with threadpool_limits(1):  # BLAS rounds differently with other numbers of threads
        # PPMI's spectrum is flat, so the last vectors need more than the usual oversampling.
        u, singular, v = randomized_svd(
            weights, dim, n_oversamples=100, n_iter=7, random_state=seed
        )
    u[np.diff(weights.indptr) == 0] = 0  # not the rounding noise, scaled to unit length
    space = WordSpace(counts.targets, u * singular**singular_power)
    space._corpus = {"tokens": counts.tokens, "warnings": list(counts.warnings)}
    scales = np.where(singular > NEGLIGIBLE * singular[0], singular, np.inf)
    projection = v.T * singular**singular_power / scales
    return space, Folding(np.where(contexts, contexts, 1), projection)
