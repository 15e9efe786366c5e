"""Randomised SVD (Halko, Martinsson and Tropp, 2011) of a sparse matrix, on several threads.

It follows scikit-learn's `randomized_svd`, with the same random start, and gives the same factors
within rounding. The work is cut by the matrices' shapes alone, so the threads change no bit.
"""

from itertools import pairwise

import numpy as np
from scipy import sparse

from treekernels.space.counts import bands
from treekernels.utils.jit import compiled
from treekernels.utils.progress import progress
from treekernels.utils.threads import for_each, in_order, one_blas_thread

# PPMI's spectrum is flat, so the last vectors need more than the usual oversampling.
OVERSAMPLES = 100
ITERATIONS = 7
BLOCK_ROWS = 1024  # of a tall matrix, for one call of BLAS

BANDS, MOST_ROWS = 32, 4096  # the bands of a product, and the most rows in one
STRIP_CELLS, NARROWEST, WIDEST = 16, 256, 2048  # a row's cells in a strip; a strip's columns


def truncated_svd(
    matrix: sparse.csr_array, rank: int, seed: int, threads: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return U, Σ and V, such that the matrix is near U Σ Vᵀ.

    Signs are chosen so that the largest entry in each column of U is positive.
    """
    with one_blas_thread():
        if matrix.shape[0] < matrix.shape[1]:
            v, singular, u = _svd_of_tall(matrix.T.tocsr(), matrix, rank, seed, threads)
        else:
            u, singular, v = _svd_of_tall(matrix, matrix.T.tocsr(), rank, seed, threads)
    signs = np.where(u.max(axis=0) < -u.min(axis=0), np.float32(-1), np.float32(1))
    u *= signs
    v *= signs
    return u, singular, v


def _svd_of_tall(
    tall: sparse.csr_array, wide: sparse.csr_array, rank: int, seed: int, threads: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Factorise a matrix with at least as many rows as columns. `wide` is its transpose."""
    columns, width = tall.shape[1], rank + OVERSAMPLES
    left, right = (dense(length, width) for length in tall.shape)
    right[:, :width] = np.random.RandomState(seed).normal(size=(columns, width))
    right[:, columns:] = 0  # further columns could add nothing
    for done in progress(range(ITERATIONS + 1), "SVD", unit=" passes"):
        product(tall, right, left, threads)
        _orthogonalise(left, threads)
        product(wide, left, right, threads)
        # Later on, the columns are so near their singular vectors that they stay apart.
        if not done:
            _orthogonalise(right, threads)
    # `left @ basis` is orthonormal, and `right @ basis` is the matrix in that basis.
    squares, axes = np.linalg.eigh(_gram(left, threads))
    basis = axes / np.sqrt(np.where(squares > 1e-6, squares, np.inf))
    squares, axes = np.linalg.eigh(basis.T @ _gram(right, threads) @ basis)
    singular, turn = np.sqrt(squares[::-1][:rank].clip(0)), basis @ axes[:, ::-1][:, :rank]
    v = _times(right, turn / np.where(singular > 1e-7 * singular[0], singular, np.inf), threads)
    return _times(left, turn, threads), singular.astype(np.float32), v


def _orthogonalise(tall: np.ndarray, threads: int) -> None:
    """Make a matrix's columns nearly orthonormal in place, by Cholesky QR.

    A small shift of the Gram matrix's diagonal admits dependent columns.
    """
    gram = _gram(tall, threads)
    lower = np.linalg.cholesky(gram + np.diag(1e-11 * gram.diagonal() + 1e-30))
    _times(tall, np.linalg.inv(lower).T, threads, out=tall)


def _blocks(tall: np.ndarray) -> list[slice]:
    return [slice(start, start + BLOCK_ROWS) for start in range(0, len(tall), BLOCK_ROWS)]


def _gram(tall: np.ndarray, threads: int) -> np.ndarray:
    def part(rows: slice) -> np.ndarray:
        block = tall[rows].astype(np.float64)  # a Gram matrix squares the condition number
        return block.T @ block

    total = np.zeros((tall.shape[1],) * 2)
    for each in in_order(part, _blocks(tall), threads):
        total += each
    return total


def _times(
    tall: np.ndarray, small: np.ndarray, threads: int, out: np.ndarray | None = None
) -> np.ndarray:
    """Multiply a tall matrix by a small one, a block of rows at a time."""
    small = np.ascontiguousarray(small, np.float32)
    result = np.empty((len(tall), small.shape[1]), np.float32) if out is None else out
    for_each(lambda rows: np.matmul(tall[rows], small, out=result[rows]), _blocks(tall), threads)
    return result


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

    ranges = bands(matrix.indptr, matrix.nnz // BANDS + 1)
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
