"""How often each target word has each feature word on its left, and on its right."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from treekernels.errors import InputError
from treekernels.files import StrPath
from treekernels.store import Format

FORMAT = Format("counts", 1)
CHUNK_TOKENS = 2_000_000


class Counts(NamedTuple):
    """Row i is `targets[i]`. Column j is `features[j]` on the left; the right ones follow."""

    targets: list[str]
    features: list[str]
    tokens: int
    matrix: sparse.csr_array

    def save(self, path: StrPath) -> None:
        info = {"targets": self.targets, "features": self.features, "tokens": self.tokens}
        matrix = self.matrix
        FORMAT.save(path, info, data=matrix.data, indices=matrix.indices, indptr=matrix.indptr)

    @classmethod
    def load(cls, path: StrPath) -> "Counts":
        info, arrays = FORMAT.load(path)
        shape = len(info["targets"]), 2 * len(info["features"])
        parts = arrays["data"], arrays["indices"], arrays["indptr"]
        return cls(**info, matrix=sparse.csr_array(parts, shape=shape))


def count(sentences: Iterable[list[str]], *, window: int, min_count: int, features: int) -> Counts:
    """Count within `window` tokens and within a sentence. `sentences` is read twice."""
    frequency = Counter(chain.from_iterable(sentences))
    ranked = sorted(frequency, key=lambda word: (-frequency[word], word))
    targets = sum(times >= min_count for times in frequency.values())
    if not targets:
        raise InputError(f"no word of the corpus occurs {min_count} times; lower space.min_count")
    features = min(features, len(ranked))
    ranks = {word: rank for rank, word in enumerate(ranked)}

    shape = targets, 2 * features
    matrix = sparse.csr_array(shape, dtype=np.int64)
    for tokens in _chunks(sentences, ranks):
        cells = _cells(tokens, window, targets, features)
        matrix += sparse.csr_array((np.ones(len(cells[0]), np.int64), cells), shape=shape)
    return Counts(ranked[:targets], ranked[:features], frequency.total(), matrix)


def _chunks(sentences: Iterable[list[str]], ranks: dict[str, int]) -> Iterator[np.ndarray]:
    """Whole sentences as ranks, each closed by -1."""
    chunk: list[int] = []
    for sentence in sentences:
        chunk.extend(map(ranks.__getitem__, sentence))
        chunk.append(-1)
        if len(chunk) >= CHUNK_TOKENS:
            yield np.array(chunk, np.int32)
            chunk = []
    yield np.array(chunk, np.int32)


@njit(cache=True)
def _cells(tokens: np.ndarray, window: int, targets: int, features: int) -> Any:
    """The (rows, columns) of every co-occurrence."""
    rows = np.empty(2 * window * len(tokens), np.int32)
    columns = np.empty_like(rows)
    n = 0
    for i, left in enumerate(tokens):
        for right in tokens[i + 1 : i + 1 + window]:
            if left < 0 or right < 0:
                break
            if right < targets and left < features:
                rows[n], columns[n] = right, left
                n += 1
            if left < targets and right < features:
                rows[n], columns[n] = left, features + right
                n += 1
    return rows[:n], columns[:n]
