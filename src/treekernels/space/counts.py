"""Counting how often each target word has each context word on its left, and on its right."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, takewhile
from threading import Event
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from treekernels.space.corpus import Corpus
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.jit import compiled
from treekernels.utils.progress import progress
from treekernels.utils.store import Format, Writer, read_slice
from treekernels.utils.threads import in_order

FORMAT = Format("counts", 1)
SHARD = Format("counts shard", 1)
BATCH_PAIRS = 12_000_000  # (token, neighbour) pairs that are counted at a time
BAND_CELLS = 4_000_000  # matrix cells that are added up at a time


class Counts(NamedTuple):
    """Co-occurrence counts.

    Row i is `targets[i]`. Column j is `features[j]` on the left; the right ones follow.
    """

    targets: list[str]
    features: list[str]
    tokens: int
    matrix: sparse.csr_array
    warnings: Sequence[str] = ()  # from reading the corpus

    @classmethod
    def load(cls, path: StrPath) -> "Counts":
        info, arrays = FORMAT.load(path)
        shape = len(info["targets"]), 2 * len(info["features"])
        parts = arrays["data"], arrays["indices"], arrays["indptr"]
        return cls(**info, matrix=sparse.csr_array(parts, shape=shape))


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
        _store_sum(
            stored,
            [matrix.indptr for matrix in matrices],
            lambda *rows: (band(matrix, *rows) for matrix in matrices),
            dtype,
            threads,
        )


def merge(path: StrPath, corpus: StrPath, shards: Sequence[StrPath], threads: int = 1) -> None:
    """Add up the shards' counts, and store them for `Counts.load`."""
    text, loaded = Corpus(corpus), SHARD.load_shards(shards)
    targets, columns = loaded[0][0]["shape"]
    words = text.words(max(targets, columns // 2))
    indptrs = [arrays["indptr"] for _, arrays in loaded]

    def read_bands(start: int, stop: int) -> Iterable[sparse.csr_array]:
        # Copies, since all that is read through a memory map counts as the job's memory.
        for shard, indptr in zip(shards, indptrs, strict=True):
            starts = indptr[start : stop + 1]
            cells = (read_slice(shard, name, starts[0], starts[-1]) for name in ("data", "indices"))
            yield sparse.csr_array((*cells, starts - starts[0]), shape=(stop - start, columns))

    with FORMAT.writing(path) as stored:
        stored.info.update(targets=words[:targets], features=words[: columns // 2])
        stored.info.update(tokens=text.tokens, warnings=text.warnings)
        _store_sum(stored, indptrs, read_bands, loaded[0][1]["data"].dtype, threads)


def _store_sum(
    stored: Writer,
    indptrs: Sequence[np.ndarray],
    terms: Callable[[int, int], Iterable[sparse.csr_array]],
    dtype: DTypeLike,
    threads: int,
) -> None:
    """Write a sum of sparse matrices in bands. `terms` gives a range of rows from each of them."""
    ranges = bands(np.array(indptrs, np.int64).sum(0), BAND_CELLS)
    sums = in_order(lambda rows: total(terms(*rows)), ranges, threads)
    lengths = [np.zeros(1, int)]
    with (
        stored.appending("data", dtype) as add_data,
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
    # The array is made here, because numba is slow to compile its making.
    cells = np.empty(2 * window * len(ranks), np.int64)
    listed = _list_cells(ranks, window, shape[0], shape[1] // 2, cells)
    cells, counts = np.unique(cells[:listed], return_counts=True)
    starts = cells.searchsorted(np.arange(shape[0] + 1) << 32).astype(np.int32)
    columns = cells.astype(np.int32)  # the lower 32 bits
    return sparse.csr_array((counts.astype(dtype), columns, starts), shape=shape)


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


def bands(starts: np.ndarray, cells: int) -> list[tuple[int, int]]:
    """Cut a matrix's rows into ranges of about `cells` cells each. `starts` is its `indptr`."""
    cuts = np.searchsorted(starts, np.arange(cells, starts[-1], cells))
    return list(pairwise(np.unique([0, *cuts, len(starts) - 1]).tolist()))


def band(matrix: sparse.csr_array, start: int, stop: int) -> sparse.csr_array:
    """Return `matrix[start:stop]`, without scipy's pass over each cell's column."""
    starts = matrix.indptr[start : stop + 1]
    cells = slice(starts[0], starts[-1])
    parts = matrix.data[cells], matrix.indices[cells], starts - starts[0]
    return sparse.csr_array(parts, shape=(stop - start, matrix.shape[1]))
