"""Kernel ridge regression, and its exact leave-one-out errors from the same inverse.

With G = (K + αI)⁻¹ the weights are A = GY, and row i's error without row i is A_i / G_ii. A group
of duplicates leaves together, with its block of G in place of G_ii.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from treekernels.learning.linear import projection
from treekernels.learning.validation import Targets
from treekernels.learning.weights import BATCH, in_batches
from treekernels.utils.progress import progress


class RidgeFit(NamedTuple):
    """Each has a column for each of Y's, and is linear in Y."""

    weights: np.ndarray
    intercepts: np.ndarray
    errors: np.ndarray  # Y minus the prediction of a model that did not see the row's group


def duplicates(groups: Sequence[str | int]) -> list[list[int]]:
    """The rows of each group that has several."""
    rows = defaultdict(list)
    for row, group in enumerate(groups):
        rows[group].append(row)
    return [own for own in rows.values() if len(own) > 1]


class ExactRidge:
    """On a Gram matrix, with a free intercept. A row's `importance` divides its α."""

    def __init__(self, gram: np.ndarray, importance: np.ndarray, groups: list[list[int]]) -> None:
        self._gram, self._importance, self._groups = gram, importance, groups

    def fit(self, Y: np.ndarray, alpha: float) -> RidgeFit:
        """Raises LinAlgError where α is too small for an indefinite kernel."""
        G, to_intercept = self._inverse(alpha)
        return RidgeFit(A := G @ Y, to_intercept @ Y, self._by_blocks(G, A))

    def loss(self, Y: np.ndarray, alpha: float, counts: np.ndarray) -> tuple[float, np.ndarray]:
        """The squared errors, each times its row's count, and their gradient in the Gram matrix."""
        G, _ = self._inverse(alpha)
        errors = self._by_blocks(G, A := G @ Y)
        U = self._by_blocks(G, counts[:, None] * errors)
        inner = np.vecdot(U, errors)[:, None] * G
        for rows in self._groups:
            inner[rows] = U[rows] @ (errors[rows].T @ G[rows])
        return counts @ np.vecdot(errors, errors), 2 * G @ (inner - U @ A.T)

    def _by_blocks(self, G: np.ndarray, values: np.ndarray) -> np.ndarray:
        return _divided(values, G.diagonal(), lambda rows: G[np.ix_(rows, rows)], self._groups)

    def _inverse(self, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        """G without the intercept's direction, and the row that gives the intercept from Y.

        Every step works in place, on one 64-bit copy of the matrix.
        """
        from scipy.linalg import blas, cholesky, lapack

        G = self._gram.T.astype(float, order="F")
        G[np.diag_indices_from(G)] += alpha / self._importance
        G = cholesky(G, lower=True, overwrite_a=True, check_finite=False)
        G = lapack.dpotri(G, lower=True, overwrite_c=True)[0]
        for top in range(0, len(G), BATCH):
            band = slice(top, top + BATCH)
            G[band, top:] += np.tril(G[top:, band], -1).T
        sums = G.sum(axis=0)
        return blas.dger(-1 / sums.sum(), sums, sums, a=G, overwrite_a=True), sums / sums.sum()


class LandmarkRidge:
    """The same on the Nyström features of the rows' values with some landmarks."""

    def __init__(
        self,
        values: np.ndarray,
        landmarks: np.ndarray,
        importance: np.ndarray,
        groups: list[list[int]],
    ) -> None:
        self._importance, self._groups = importance, groups
        self._bands = in_batches(np.arange(len(values)))
        self._mean = sum(importance[rows] @ values[rows] for rows in self._bands) / importance.sum()
        to_features = projection(values[landmarks])
        self._features = features = np.empty((len(values), to_features.shape[1]), np.float32)
        scatter = np.zeros((features.shape[1],) * 2)
        for rows in self._bands:
            features[rows] = own = (values[rows] - self._mean) @ to_features
            scatter += (own.T * importance[rows]) @ own
        self._spreads, axes = np.linalg.eigh(scatter)  # on which any α is a division
        for rows in self._bands:
            features[rows] = features[rows] @ axes
        self._to_weights = to_features @ axes

    def fit(self, Y: np.ndarray, alpha: float) -> RidgeFit:
        features, importance, shrink = self._features, self._importance, 1 / (self._spreads + alpha)
        total, mean = importance.sum(), np.average(Y, axis=0, weights=importance)
        moments = sum((features[r].T * importance[r]) @ (Y[r] - mean) for r in self._bands)
        solution = shrink[:, None] * moments
        misses = Y - mean - np.vstack([features[rows] @ solution for rows in self._bands])
        leverage = np.hstack([np.square(features[rows]) @ shrink for rows in self._bands])

        def block(rows: list[int]) -> np.ndarray:
            hat = (features[rows] * shrink @ features[rows].T + 1 / total) * importance[rows]
            return np.eye(len(rows)) - hat

        errors = _divided(misses, 1 - (leverage + 1 / total) * importance, block, self._groups)
        weights = self._to_weights @ solution
        return RidgeFit(weights, mean - self._mean @ weights, errors)


def _divided(
    values: np.ndarray,
    diagonal: np.ndarray,
    block: Callable[[list[int]], np.ndarray],
    groups: list[list[int]],
) -> np.ndarray:
    """Solve with a matrix that has a block for each group, and else only a diagonal."""
    result = values / diagonal[:, None]
    for rows in groups:
        result[rows] = np.linalg.solve(block(rows), values[rows])
    return result


# Each kernel's share in a sum, by the leave-one-out error of kernel ridge regression.
#
# A few rows cannot tell good shares from lucky ones. So the shares start from given ones, and their
# logarithms pay for moving away: the result is the most probable under a normal prior.


NEGLIGIBLE = 0.02  # a smaller share is not worth its kernel's time
# A candidate must lower the error by all of these: standard errors, a share of it, and rows' worth.
STANDARD_ERRORS, LEAST_GAIN, LEAST_ROWS = 2, 0.01, 4
MOST_STEPS = 20


class Choice(NamedTuple):
    shares: dict[str, float]  # they add up to 1
    alpha: float


class ShareSearch:
    def __init__(self, grams: Mapping[str, np.ndarray], targets: Targets) -> None:
        self._grams, self._Y, self._importance = grams, targets.outputs, targets.within_classes
        self._groups = duplicates(targets.groups)
        self._counts = self._importance * targets.testable

    def best(
        self,
        start: Mapping[str, float],
        candidates: Mapping[str, float],
        alpha: float,
        spread: float,
    ) -> Choice:
        """A candidate gets a share only if it clearly helps."""
        choice = self._optimised(start, alpha, spread)
        for name, share in candidates.items():
            wider = self._optimised({**start, name: share}, alpha, spread)
            before, after = (np.square(self.fit(c).errors).sum(axis=1) for c in (choice, wider))
            gains = self._counts * (before - after)
            worthwhile = self._counts @ before * max(LEAST_GAIN, LEAST_ROWS / len(gains))
            if gains.sum() > max(STANDARD_ERRORS * gains.std() * np.sqrt(len(gains)), worthwhile):
                start, choice = {**start, name: share}, wider
        least = min(NEGLIGIBLE, *(share / sum(start.values()) for share in start.values())) * 0.999
        kept = {name: share for name, share in choice.shares.items() if share > least}
        return self.safe(kept, choice.alpha / sum(kept.values()))

    def fit(self, choice: Choice) -> RidgeFit:
        return self._ridge(choice.shares).fit(self._Y, choice.alpha)

    def safe(self, shares: Mapping[str, float], alpha: float) -> Choice:
        """With α raised until it is twice what an indefinite sum needs."""
        shares = {name: share / sum(shares.values()) for name, share in shares.items()}
        ridge = self._ridge(shares)
        while True:
            try:
                ridge.fit(self._Y, alpha / 2)
                return Choice(shares, alpha)
            except np.linalg.LinAlgError:
                alpha *= 2

    def _ridge(self, shares: Mapping[str, float]) -> ExactRidge:
        gram = sum(np.float64(share) * self._grams[name] for name, share in shares.items())
        return ExactRidge(np.asarray(gram), self._importance, self._groups)

    def _optimised(self, start: Mapping[str, float], alpha: float, spread: float) -> Choice:
        """α stays, but the shares need not add up to 1 meanwhile, which comes to the same."""
        from scipy.optimize import minimize

        first, rows = self.safe(start, alpha), np.count_nonzero(self._counts)
        if not (spread and rows):
            return first

        def moved(steps: np.ndarray) -> dict[str, float]:
            factors = np.exp(spread * steps).tolist()
            return {k: v * f for (k, v), f in zip(first.shares.items(), factors, strict=True)}

        def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
            bar.update()
            try:
                loss, slope = self._ridge(shares := moved(steps)).loss(
                    self._Y, first.alpha, self._counts
                )
            except np.linalg.LinAlgError:
                return 1e3 * rows, steps
            slopes = np.array([v * np.vdot(slope, self._grams[k]) for k, v in shares.items()])
            loss += 1e-12
            return (
                rows * np.log(loss) + steps @ steps
            ) / 2, rows * spread * slopes / loss / 2 + steps

        with progress(None, "Weighing the kernels", unit=" steps") as bar:
            options = {"maxiter": MOST_STEPS, "gtol": 0.05}
            found = minimize(
                objective, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options
            )
        shares = moved(found.x)
        return self.safe(shares, first.alpha / sum(shares.values()))
