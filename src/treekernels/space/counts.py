"""Counting how often each target word has each context word on its left, and on its right."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from threading import Event
from typing import NamedTuple

import numpy as np
from scipy import sparse

from treekernels.space.corpus import Corpus
from treekernels.space.sparse_rows import band, bands
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.jit import compiled
from treekernels.utils.progress import progress
from treekernels.utils.store import Format, Writer
from treekernels.utils.threads import in_order

FORMAT = Format("counts", 1)
SHARD = Format("counts shard", 1)
BATCH_PAIRS = 12_000_000  # (token, neighbour) pairs that are counted at a time
BAND_CELLS = 2_000_000  # matrix cells that are added up at a time


class Counts(NamedTuple):
    """Co-occurrence counts.

    Row i is `targets[i]`. Column j is `features[j]` on the left; the right ones follow.
    """

    targets: list[str]
    features: list[str]
    tokens: int
    matrix: sparse.csr_array
    warnings: Sequence[str] = ()  # from reading the corpus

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
    threads: int = 1,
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
        counted = _count(text.padded(start, stop, window), window, shape, dtype)
        bar.update()
        return counted

    def stretch(starts: range) -> sparse.csr_array:
        wanted = takewhile(lambda _: not ended.is_set(), starts)
        return total(batch(start, min(start + step, end)) for start in wanted)

    begin, end = (len(text) * edge // shards for edge in (shard, shard + 1))
    step = max(BATCH_PAIRS // (2 * window), 1)
    starts = range(begin, max(end, begin + 1), step)
    shares = [starts[thread::threads] for thread in range(min(threads, len(starts)))]
    with progress(None, "Counting", total=len(starts), unit=" batches") as bar:
        matrices = list(in_order(stretch, shares, threads, ended := Event()))
    with SHARD.writing(path) as stored:
        stored.info.update(shard=shard, shards=shards, shape=shape)
        _store_sum(stored, matrices, threads)


def merge(path: StrPath, corpus: StrPath, shards: Sequence[StrPath], threads: int = 1) -> None:
    """Add up the shards' counts, and store them for `Counts.load`."""
    text, loaded = Corpus(corpus), SHARD.load_shards(shards)
    targets, columns = shape = tuple(loaded[0][0]["shape"])
    words = text.words(max(targets, columns // 2))
    with FORMAT.writing(path) as stored:
        stored.info.update(targets=words[:targets], features=words[: columns // 2])
        stored.info.update(tokens=text.tokens, warnings=text.warnings)
        _store_sum(stored, [_matrix(arrays, shape) for _, arrays in loaded], threads)


def _store_sum(stored: Writer, matrices: Sequence[sparse.csr_array], threads: int) -> None:
    """Write the sum of sparse matrices, a band of rows at a time."""
    ranges = bands(np.array([matrix.indptr for matrix in matrices], np.int64).sum(0), BAND_CELLS)
    sums = in_order(lambda rows: total(band(each, *rows) for each in matrices), ranges, threads)
    lengths = [np.zeros(1, int)]
    with (
        stored.appending("data", matrices[0].dtype) as add_data,
        stored.appending("indices", np.int32) as add_indices,
    ):
        for rows in progress(sums, "Adding up", total=len(ranges), unit=" bands"):
            add_data(rows.data)
            add_indices(rows.indices)
            lengths.append(np.diff(rows.indptr))
    starts = np.concatenate(lengths).cumsum()
    stored.add(indptr=starts.astype(np.int32 if starts[-1] < 2**31 else np.int64))


def _count(ranks: np.ndarray, window: int, shape: tuple[int, int], dtype: type) -> sparse.csr_array:
    """Count co-occurrences. The `window` ranks at each end count only as neighbours."""
    # The arrays are made here, because numba is slow to compile their making.
    cells = np.empty(2 * window * len(ranks), np.int64)
    cells = cells[: _list_cells(ranks, window, shape[0], shape[1] // 2, cells)]
    cells.sort()
    data: np.ndarray = np.zeros(len(cells), dtype)
    indices = np.empty(len(cells), np.int32)
    lengths = np.zeros(shape[0] + 1, np.int32)
    n = _count_runs(cells, data, indices, lengths)
    return sparse.csr_array((data[:n], indices[:n], lengths.cumsum(dtype=np.int32)), shape=shape)


@compiled
def _list_cells(
    ranks: np.ndarray, window: int, targets: int, features: int, cells: np.ndarray
) -> int:
    """Fill `cells` with `row << 32 | column` for each co-occurrence, and return their number."""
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
    return n


@compiled
def _count_runs(
    cells: np.ndarray, data: np.ndarray, indices: np.ndarray, lengths: np.ndarray
) -> int:
    """Fill a CSR matrix from sorted cells, and return how many of them are distinct."""
    n, last = 0, -1
    for cell in cells:
        new = cell != last  # a branch here would be mispredicted
        n, last = n + new, cell
        lengths[(cell >> 32) + 1] += new
        indices[n - 1] = cell & 0xFFFFFFFF
        data[n - 1] += 1
    return n


def total(matrices: Iterable[sparse.csr_array]) -> sparse.csr_array:
    """Sum sparse matrices, those of like size first. A running total takes quadratic time."""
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
