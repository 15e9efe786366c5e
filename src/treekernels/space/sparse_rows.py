"""Threaded transposes and products of CSR matrices, which are cut into bands of rows."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from treekernels.utils.jit import compiled
from treekernels.utils.threads import for_each, in_order

BANDS, MOST_ROWS = 32, 4096  # the bands of a product, and the most rows in one
STRIP_CELLS, NARROWEST, WIDEST = 16, 256, 2048  # a row's cells in a strip; a strip's columns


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


def _equal_bands(matrix: sparse.csr_array, count: int) -> list[tuple[int, int]]:
    return bands(matrix.indptr, matrix.nnz // count + 1)


def transposed(matrix: sparse.csr_array, threads: int) -> sparse.csr_array:
    """Return the transpose as a CSR matrix with sorted indices."""
    ranges, columns = _equal_bands(matrix, 4 * threads), matrix.shape[1]

    def lengths(rows: tuple[int, int]) -> np.ndarray:
        return np.bincount(band(matrix, *rows).indices, minlength=columns)

    places = np.cumsum([np.zeros(columns, int), *in_order(lengths, ranges, threads)], axis=0)
    starts = np.append(0, places[-1].cumsum())
    data, indices = np.empty_like(matrix.data), np.empty_like(matrix.indices)

    def move(number: int) -> None:
        free = starts[:-1] + places[number]
        _scatter(matrix.data, matrix.indices, matrix.indptr, *ranges[number], free, data, indices)

    for_each(move, range(len(ranges)), threads)
    parts = data, indices, starts.astype(matrix.indptr.dtype)
    return sparse.csr_array(parts, shape=matrix.shape[::-1])


@compiled
def _scatter(
    data: np.ndarray,
    indices: np.ndarray,
    starts: np.ndarray,
    first: int,
    last: int,
    free: np.ndarray,
    new_data: np.ndarray,
    new_indices: np.ndarray,
) -> None:
    """Copy the cells of some rows into the transpose. `free` has each column's next place."""
    for row in range(first, last):
        for cell in range(starts[row], starts[row + 1]):
            place = free[indices[cell]]
            new_data[place], new_indices[place] = data[cell], row
            free[indices[cell]] = place + 1


def dense(rows: int, columns: int) -> np.ndarray:
    """Allocate zeros for `product`, with columns added so that each row is whole cache lines."""
    columns += -columns % 32
    floats = np.zeros(rows * columns + 16, np.float32)
    return floats[-floats.ctypes.data % 64 // 4 :][: rows * columns].reshape(rows, columns)


def product(matrix: sparse.csr_array, factor: np.ndarray, out: np.ndarray, threads: int) -> None:
    """Set `out[:] = matrix @ factor`, for a dense factor."""

    def multiply(rows: tuple[int, int]) -> None:
        starts, part = matrix.indptr[rows[0] : rows[1] + 1], out[slice(*rows)]
        density = max(int(starts[-1] - starts[0]), 1) / len(part) / len(factor)
        strip = min(max(int(STRIP_CELLS / density), NARROWEST), WIDEST)
        part[:] = 0
        _add_product(matrix.data, matrix.indices, starts, starts.copy(), strip, factor, part)

    ranges = _equal_bands(matrix, BANDS)
    cut = [rows for a, b in ranges for rows in pairwise([*range(a, b, MOST_ROWS), b])]
    for_each(multiply, cut, threads)


@compiled
def _add_product(
    data: np.ndarray,
    indices: np.ndarray,
    starts: np.ndarray,
    reached: np.ndarray,
    strip: int,
    factor: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add a CSR matrix times `factor` to `out`.

    It takes a strip of columns at a time, so that their rows of `factor` stay in the CPU's cache.
    """
    for edge in range(strip, len(factor) + strip, strip):
        for row in range(len(out)):
            sums, i, stop = out[row], reached[row], starts[row + 1]
            while i + 3 < stop and indices[i] < edge:  # four cells share a pass over the sums
                a, b, c, d = data[i], data[i + 1], data[i + 2], data[i + 3]
                w, x = factor[indices[i]], factor[indices[i + 1]]
                y, z = factor[indices[i + 2]], factor[indices[i + 3]]
                for j in range(len(sums)):
                    sums[j] = sums[j] + a * w[j] + b * x[j] + c * y[j] + d * z[j]
                i += 4
            while i < stop and indices[i] < edge:
                a, w = data[i], factor[indices[i]]
                for j in range(len(sums)):
                    sums[j] += a * w[j]
                i += 1
            reached[row] = i
