"""Finding rows whose texts are nearly the same, without comparing each two.

Two texts are near-duplicates if their sets of character n-grams have a high Jaccard index. They
then share one of their few rarest n-grams, so only such texts are compared. This prefix filter
misses none.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from treekernels.data.datasets import example_key
from treekernels.utils.threads import batches

CHARACTERS, LEAST_JACCARD = 5, 0.8
BAND, PAIRS = 256, 20_000  # rows whose candidates are held at once, and pairs whose n-grams are
NONE = -1


def nearest_duplicates(
    rows: Sequence[Sequence[str]], wanted: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """For each row the first of its nearest duplicates, or NONE.

    Each text of a row must be near the other's in the same place. `wanted` says which pairs of
    rows count.
    """
    ngrams = [_ngram_matrix(texts) for texts in zip(*rows, strict=True)]
    prefixes = [(own, own.T.tocsr()) for own in map(_prefixes, ngrams)]
    nearest = np.full(len(rows), NONE)
    for band in batches(np.arange(len(rows)), "Finding duplicates", BAND):
        shared = reduce(lambda a, b: a.multiply(b), (own[band] @ every for own, every in prefixes))
        first, second = shared.nonzero()
        pairs = np.column_stack([band[first], second])
        pairs = pairs[(band[first] != second) & wanted(*pairs.T)]
        pieces = np.array_split(pairs, len(pairs) // PAIRS + 1)
        alike = np.min([np.hstack([_jaccard(x, *p.T) for p in pieces]) for x in ngrams], axis=0)
        order = np.lexsort((pairs[:, 1], -alike))
        pairs = pairs[order[alike[order] >= LEAST_JACCARD]]
        found, best = np.unique(pairs[:, 0], return_index=True)
        nearest[found] = pairs[best, 1]
    return nearest


def _ngrams(text: str) -> list[str]:
    plain = f" {example_key([text])} ".ljust(CHARACTERS)
    return [plain[at : at + CHARACTERS] for at in range(len(plain) - CHARACTERS + 1)]


def _ngram_matrix(texts: Sequence[str]) -> Any:
    """A row of ones for each text. The rarest n-grams have the first columns."""
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(analyzer=_ngrams, binary=True, dtype=np.int32)
    matrix = csr_array(counter.fit_transform(texts))
    return matrix[:, matrix.sum(axis=0).argsort(kind="stable")].sorted_indices()


def _prefixes(matrix: Any) -> Any:
    """Each row's first n-grams: one more than a near-duplicate may lack."""
    sizes, prefixes = np.diff(matrix.indptr), matrix.copy()
    spare = sizes - np.ceil(LEAST_JACCARD * sizes - 1e-9)
    prefixes.data *= np.arange(matrix.nnz) <= np.repeat(matrix.indptr[:-1] + spare, sizes)
    prefixes.eliminate_zeros()
    return prefixes


def _jaccard(matrix: Any, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    sizes, shared = np.diff(matrix.indptr), matrix[first].multiply(matrix[second]).sum(axis=1)
    return shared / (sizes[first] + sizes[second] - shared)
