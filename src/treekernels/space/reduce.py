"""Counts -> positive PMI -> truncated SVD."""

import logging
from itertools import pairwise

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from treekernels.errors import InputError
from treekernels.space.counts import Counts
from treekernels.space.word_space import WordSpace

log = logging.getLogger(__name__)

BATCH_CELLS = 4_000_000


def ppmi(counts: sparse.csr_array, context_power: float) -> sparse.csr_array:
    """max(0, log P(c | w) / P(c)), where P(c) follows c's count raised to `context_power`.

    It takes a few rows at a time, since 64-bit copies of all cells would dwarf the result.
    """
    cuts = np.searchsorted(counts.indptr, np.arange(BATCH_CELLS, counts.nnz, BATCH_CELLS))
    batches = list(pairwise(np.unique([0, *cuts, counts.shape[0]])))
    contexts = sum(counts[a:b].sum(axis=0, dtype=float) for a, b in batches) ** context_power
    weights = sparse.csr_array(counts.shape, dtype=np.float32)
    weights.data = np.empty(counts.nnz, np.float32)
    weights.indices, weights.indptr = counts.indices.copy(), counts.indptr.copy()
    for a, b in batches:
        rows = counts[a:b]
        words = np.repeat(rows.sum(axis=1, dtype=float), np.diff(rows.indptr))
        pmi = np.log(rows.data / words * contexts.sum() / contexts[rows.indices])
        weights.data[counts.indptr[a] : counts.indptr[b]] = np.maximum(pmi, 0)
    weights.eliminate_zeros()
    return weights


def reduce(
    counts: Counts, *, dim: int, context_power: float, singular_power: float, seed: int
) -> WordSpace:
    """The rows of U Σ^singular_power."""
    weights = ppmi(counts.matrix, context_power)
    if dim > min(weights.shape):
        raise InputError(
            f"the corpus gives {weights.shape[0]} words and {weights.shape[1]} contexts, too few "
            f"for {dim} dimensions; lower space.dim (--dim)"
        )
    log.info("SVD of %d words by %d contexts, %d cells filled", *weights.shape, weights.nnz)
    with threadpool_limits(1):  # BLAS rounds differently with other numbers of threads
        # PPMI's spectrum is flat, so the last vectors need more than the usual oversampling.
        u, singular, _ = randomized_svd(
            weights, dim, n_oversamples=100, n_iter=7, random_state=seed
        )
    u[np.diff(weights.indptr) == 0] = 0  # not the rounding noise, scaled to unit length
    space = WordSpace(counts.targets, u * singular**singular_power)
    space._corpus = {"tokens": counts.tokens, "warnings": list(counts.warnings)}
    return space
