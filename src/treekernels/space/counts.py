"""The second pass: how often each target word has each feature on its left, and on its right."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from treekernels.space.corpus import Corpus
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.jit import compiled
from treekernels.utils.progress import progress
from treekernels.utils.store import Format

FORMAT = Format("counts", 1)
SHARD = Format("counts shard", 1)
BATCH_PAIRS = 24_000_000  # of a token and a neighbour


class Counts(NamedTuple):
    """Co-occurrence counts.

    Row i is `targets[i]`. Column j is `features[j]` on the left; the right ones follow.
    """

    targets: list[str]
    features: list[str]
    tokens: int
    matrix: sparse.csr_array
    warnings: Sequence[str] = ()  # of the corpus

    def save(self, path: StrPath) -> None:
        info = self._asdict()
        parts = _parts(info.pop("matrix"))
        FORMAT.save(path, info, **parts)

    @classmethod
    def load(cls, path: StrPath) -> "Counts":
        info, arrays = FORMAT.load(path)
        shape = len(info["targets"]), 2 * len(info["features"])
        return cls(**info, matrix=_matrix(arrays, shape))


def write_shard(
    path: StrPath,
    corpus: StrPath,
    shard: int,
    shards: int,
    *,
    window: int,
    min_count: int,
    features: int,
) -> None:
    """Count the neighbours of the tokens in one stretch of the corpus, even those outside it."""
    text = Corpus(corpus)
    targets = int(np.count_nonzero(text.frequencies >= min_count))
    if not targets:
        raise InputError(
            f"no word of the corpus occurs {min_count} times; lower space.min_count (--min-count)"
        )
    shape = targets, 2 * min(features, len(text.frequencies))
    dtype = np.uint32 if window * text.frequencies[0] < 2**32 else np.uint64

    def batch(start: int, stop: int) -> sparse.csr_array:
        return _count(text.padded(start, stop, window), window, shape, dtype)

    begin, end = (len(text) * edge // shards for edge in (shard, shard + 1))
    step = max(BATCH_PAIRS // (2 * window), 1)
    starts = progress(range(begin, end, step) or [begin], "Counting", unit=" batches")
    matrix = total(batch(start, min(start + step, end)) for start in starts)
    SHARD.save(path, {"shard": shard, "shards": shards, "shape": shape}, **_parts(matrix))


def merge(corpus: StrPath, shards: Sequence[StrPath]) -> Counts:
    text = Corpus(corpus)
    targets, columns = shape = tuple(SHARD.load_shards(shards)[0][0]["shape"])
    # Each is mapped afresh, so that its pages go once it is added.
    matrix = total(_matrix(SHARD.load(path)[1], shape) for path in shards)
    words = text.words(max(targets, columns // 2))
    return Counts(words[:targets], words[: columns // 2], text.tokens, matrix, text.warnings)


def _count(ranks: np.ndarray, window: int, shape: tuple[int, int], dtype: type) -> sparse.csr_array:
    """Count co-occurrences. The `window` ranks at each end count only as neighbours."""
    cells = _cells(ranks, window, shape[0], shape[1] // 2)
    cells.sort()
    return sparse.csr_array(_runs(cells, shape[0], np.empty(len(cells), dtype)), shape=shape)


@compiled
def _cells(ranks: np.ndarray, window: int, targets: int, features: int) -> np.ndarray:
    """Each co-occurrence, with the row in the upper 32 bits and the column in the lower."""
    cells = np.empty(2 * window * len(ranks), np.int64)
    n = 0
    for i in range(window, len(ranks) - window):
        if 0 <= ranks[i] < targets:
            for step, first_column in ((-1, 0), (1, features)):
                for distance in range(1, window + 1):
                    neighbour = ranks[i + step * distance]
                    if neighbour < 0:
                        break
                    cells[n] = (np.int64(ranks[i]) << 32) + first_column + neighbour
                    n += neighbour < features
    return cells[:n]


@compiled
def _runs(cells: np.ndarray, rows: int, data: np.ndarray) -> tuple[np.ndarray, ...]:
    """Sorted cells as the data, indices and row starts of a CSR matrix."""
    indices = np.empty(len(cells), np.int32)
    lengths = np.zeros(rows + 1, np.int32)
    n, last = 0, -1
    for cell in cells:
        if cell != last:
            data[n], indices[n] = 0, cell & 0xFFFFFFFF
            lengths[(cell >> 32) + 1] += 1
            n, last = n + 1, cell
        data[n - 1] += 1
    return data[:n], indices[:n], np.cumsum(lengths).astype(np.int32)


def total(matrices: Iterable[sparse.csr_array]) -> sparse.csr_array:
    """Add matrices of like size first. Adding each to one total would take quadratic time."""
    sums: list[sparse.csr_array] = []
    for matrix in matrices:
        while sums and sums[-1].nnz < 3 * matrix.nnz:
            matrix = sums.pop() + matrix
        sums.append(matrix)
    while len(sums) > 1:
        sums.append(sums.pop() + sums.pop())
    return sums[0]


def _parts(matrix: sparse.csr_array) -> dict[str, np.ndarray]:
    return {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr}


def _matrix(parts: dict[str, np.ndarray], shape: tuple[int, ...]) -> sparse.csr_array:
    return sparse.csr_array((parts["data"], parts["indices"], parts["indptr"]), shape=shape)
