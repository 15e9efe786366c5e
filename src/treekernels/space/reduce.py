"""Reducing co-occurrence counts to word vectors, by positive PMI and a truncated SVD."""

import logging
from typing import NamedTuple

import numpy as np
from scipy import sparse

from treekernels.space.counts import Counts
from treekernels.space.sparse_rows import band, bands
from treekernels.space.svd import truncated_svd
from treekernels.space.word_space import FORMAT, WordSpace
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.progress import progress
from treekernels.utils.threads import for_each, in_order

log = logging.getLogger(__name__)

BATCH_CELLS = 250_000  # 64-bit copies of all cells would dwarf the result
NEGLIGIBLE = 1e-5  # a singular value below this share of the largest counts as zero


class Folding(NamedTuple):
    """The weights and the projection that fold a new row of counts into a space."""

    contexts: np.ndarray  # proportional to P(c)
    projection: np.ndarray  # V Σ^(singular_power - 1)

    def vectors(self, counts: sparse.csr_array) -> np.ndarray:
        """Project rows of counts into the space. The results are not of unit length."""
        return _positive_pmi(counts, self.contexts) @ self.projection

    @classmethod
    def load(cls, space: StrPath) -> "Folding":
        """Read the weights and the projection that are stored in a space's folder."""
        arrays = FORMAT.load(space)[1]
        return cls(arrays["contexts"], arrays["projection"])


def ppmi(counts: sparse.csr_array, context_power: float, threads: int = 1) -> sparse.csr_array:
    """Compute max(0, log P(c | w) / P(c)), where P(c) follows c's count to the `context_power`."""
    return _positive_pmi(counts, _context_weights(counts, context_power, threads), threads)


def _context_weights(counts: sparse.csr_array, power: float, threads: int) -> np.ndarray:
    """Raise each context's total count to a power, which gives P(c) up to a factor."""

    def sums(rows: tuple[int, int]) -> np.ndarray:
        return band(counts, *rows).sum(axis=0, dtype=float)

    return sum(in_order(sums, bands(counts.indptr, BATCH_CELLS), threads)) ** power


def _positive_pmi(
    counts: sparse.csr_array, contexts: np.ndarray, threads: int = 1
) -> sparse.csr_array:
    weights, total = sparse.csr_array(counts.shape, dtype=np.float32), contexts.sum()
    weights.data, weights.indptr = np.empty(counts.nnz, np.float32), counts.indptr.copy()
    weights.indices = np.empty_like(counts.indices)

    def weigh(edges: tuple[int, int]) -> None:
        rows, cells = band(counts, *edges), slice(*counts.indptr[list(edges)])
        words = np.repeat(rows.sum(axis=1, dtype=float), np.diff(rows.indptr))
        pmi = np.log(rows.data / words * total / contexts[rows.indices])
        weights.data[cells], weights.indices[cells] = np.maximum(pmi, 0), rows.indices

    for_each(weigh, progress(bands(counts.indptr, BATCH_CELLS), "PMI", unit=" bands"), threads)
    weights.eliminate_zeros()
    return weights


def factorise(
    counts: Counts,
    *,
    dim: int,
    context_power: float,
    singular_power: float,
    seed: int,
    threads: int = 1,
) -> tuple[WordSpace, Folding]:
    """Return the space, whose vectors are the rows of U Σ^singular_power, and its folding."""
    contexts = _context_weights(counts.matrix, context_power, threads)
    weights = _positive_pmi(counts.matrix, contexts, threads)
    if dim > min(weights.shape):
        raise InputError(
            f"the corpus gives {weights.shape[0]} words and {weights.shape[1]} contexts, too few "
            f"for {dim} dimensions; lower space.dim (--dim)"
        )
    log.info("SVD of %d words by %d contexts, %d cells filled", *weights.shape, weights.nnz)
    u, singular, v = truncated_svd(weights, dim, seed, threads)
    u[np.diff(weights.indptr) == 0] = 0  # not the rounding noise, scaled to unit length
    space = WordSpace(counts.targets, u * singular**singular_power)
    space._corpus = {"tokens": counts.tokens, "warnings": list(counts.warnings)}
    scales = np.where(singular > NEGLIGIBLE * singular[0], singular, np.inf)
    projection = v * singular**singular_power / scales
    return space, Folding(np.where(contexts, contexts, 1), projection)
