"""Kernel ridge regression, and its exact leave-one-out errors from the same inverse.

With G = (K + αI)⁻¹ the weights are A = GY, and row i's error without row i is A_i / G_ii. A group
of duplicates leaves together, with its block of G in place of G_ii.
"""

from typing import NamedTuple

import numpy as np

from treekernels.data.groups import rows_by_key
from treekernels.learning.inverse import invert


class RidgeFit(NamedTuple):
    """A solution for targets Y. Each array is linear in Y, with a column for each output."""

    weights: np.ndarray
    intercepts: np.ndarray
    errors: np.ndarray  # Y minus the prediction of a model that did not see the row's group


def shared_groups(groups: np.ndarray) -> list[np.ndarray]:
    """List the rows of each group that has several."""
    return [rows for rows in rows_by_key(groups.tolist()) if len(rows) > 1]


class ExactRidge:
    """Ridge regression on a Gram matrix, with a free intercept. A row's importance divides α."""

    def __init__(self, gram: np.ndarray, importance: np.ndarray, groups: list[np.ndarray]) -> None:
        self._gram, self._importance, self._groups = gram, importance, groups

    def fit(self, Y: np.ndarray, alpha: float) -> RidgeFit:
        """Solve for the targets Y. Raise LinAlgError if α is too small for an indefinite kernel."""
        G, to_intercept = self._inverse(alpha)
        return RidgeFit(A := G @ Y, to_intercept @ Y, self._solve_by_group(G, A))

    def loss(self, Y: np.ndarray, alpha: float, counts: np.ndarray) -> tuple[float, np.ndarray]:
        """Sum the weighted squared errors, and give their gradient in the Gram matrix."""
        G, _ = self._inverse(alpha)
        errors = self._solve_by_group(G, A := G @ Y)
        U = self._solve_by_group(G, counts[:, None] * errors)
        inner = np.vecdot(U, errors)[:, None] * G
        for rows in self._groups:
            inner[rows] = U[rows] @ (errors[rows].T @ G[rows])
        return counts @ np.vecdot(errors, errors), 2 * G @ (inner - U @ A.T)

    def _solve_by_group(self, G: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Solve with G's block for each group, and elsewhere only its diagonal."""
        result = values / G.diagonal()[:, None]
        for rows in self._groups:
            result[rows] = np.linalg.solve(G[np.ix_(rows, rows)], values[rows])
        return result

    def _inverse(self, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        """Compute G without the intercept's direction, and the row that maps Y to the intercept.

        Every step works in place, on one 64-bit copy of the matrix.
        """
        from scipy.linalg import blas

        G = self._gram.T.astype(float, order="F")
        G[np.diag_indices_from(G)] += alpha / self._importance
        invert(G)
        sums = G.sum(axis=0)
        return blas.dger(-1 / sums.sum(), sums, sums, a=G, overwrite_a=True), sums / sums.sum()
