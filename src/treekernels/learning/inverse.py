"""Inverting a large positive definite matrix in place, in steps of about a second.

LAPACK does it in two calls, which take over a minute for 15,000 rows. Until they return, Python
runs no other thread and no signal's handler.
"""

import numpy as np

MOST_AT_ONCE = 3000  # rows, which LAPACK inverts within a second, and sooner than the steps would
BLOCK = 256


def invert(A: np.ndarray) -> None:
    """Replace a symmetric matrix by its inverse. One that is not definite is a LinAlgError."""
    if len(A) <= MOST_AT_ONCE:
        from scipy.linalg import cholesky, lapack

        lower = lapack.dpotri(cholesky(A, lower=True, check_finite=False), lower=True)[0]
        np.add(lower, np.tril(lower, -1).T, out=A)
        return
    blocks = [(top, slice(top, top + BLOCK)) for top in range(0, len(A), BLOCK)]
    # The Cholesky factor L, column by column, with the inverses of its diagonal blocks.
    for top, own in blocks:
        A[top:, own] -= A[top:, :top] @ A[own, :top].T
        A[own, own] = np.tril(np.linalg.inv(np.linalg.cholesky(A[own, own])))
        A[own.stop :, own] = A[own.stop :, own] @ A[own, own].T
    # X, the inverse of L, row by row.
    for index, (top, own) in enumerate(blocks):
        for left, columns in blocks[:index]:
            A[own, columns] = -A[own, own] @ (A[own, left:top] @ A[left:top, columns])
    # XᵀX. A row needs only the rows from there on.
    for top, own in blocks:
        A[own, : own.stop] = A[top:, own].T @ A[top:, : own.stop]
        A[:top, own] = A[own, :top].T
