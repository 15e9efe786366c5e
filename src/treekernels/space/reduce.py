"""Counts -> positive PMI -> truncated SVD."""

import logging

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from treekernels.errors import InputError
from treekernels.space.counts import Counts
from treekernels.space.word_space import WordSpace

log = logging.getLogger(__name__)


def ppmi(counts: sparse.csr_array, context_power: float) -> sparse.csr_array:
    """max(0, log P(c | w) / P(c)), where P(c) follows c's count raised to `context_power`."""
    cells = counts.tocoo()
    words, contexts = counts.sum(axis=1), counts.sum(axis=0) ** context_power
    pmi = np.log(cells.data / words[cells.row] * contexts.sum() / contexts[cells.col])
    kept = pmi > 0
    return sparse.csr_array(
        (pmi[kept].astype(np.float32), (cells.row[kept], cells.col[kept])), shape=counts.shape
    )


def reduce(
    counts: Counts, *, dim: int, context_power: float, singular_power: float, seed: int
) -> WordSpace:
    """The rows of U Σ^singular_power."""
    weights = ppmi(counts.matrix, context_power)
    if dim > min(weights.shape):
        raise InputError(
            f"the corpus gives {weights.shape[0]} words and {weights.shape[1]} contexts, too few "
            f"for {dim} dimensions; lower space.dim"
        )
    log.info("SVD of %d words by %d contexts, %d cells filled", *weights.shape, weights.nnz)
    # PPMI's spectrum is flat, so the last vectors need more than the usual oversampling.
    u, singular, _ = randomized_svd(weights, dim, n_oversamples=100, n_iter=7, random_state=seed)
    u[np.diff(weights.indptr) == 0] = 0  # not the rounding noise, scaled to unit length
    return WordSpace(counts.targets, u * singular**singular_power)
