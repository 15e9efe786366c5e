"""Learning how much each word counts, by descent on ridge regression's leave-one-out error."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from treekernels.kernels.weighted_words import word_weights
from treekernels.learning.leave_one_out import ExactRidge, shared_groups
from treekernels.learning.validation import GroundTruth
from treekernels.utils.vectors import unit_rows

STEPS = 10  # of L-BFGS; more would fit the rows' luck
ALPHA_FACTORS = 0.3, 1, 3, 10, 100


class Layer(NamedTuple):
    """A word kernel's stand-in during the descent: squared cosines in a few dimensions."""

    share: float
    words: Sequence[np.ndarray]  # each text's unit vectors


class WordWeightSearch:
    """Finds the coefficients of the words' traits that are most probable under a normal prior.

    The kernel is the sum of the weighted `layers` and of the `rest`, a Gram matrix.
    """

    def __init__(
        self,
        traits: Sequence[np.ndarray],
        layers: Sequence[Layer],
        rest: np.ndarray,
        truth: GroundTruth,
        alpha: float,
    ) -> None:
        self._traits, self._cuts = np.vstack(traits), np.cumsum(list(map(len, traits)))[:-1]
        self._layers, self._rest, self._truth, self._alpha = layers, rest, truth, alpha
        self._weighting = truth.relative_importance, shared_groups(truth.groups)
        self._counts = truth.relative_importance * truth.testable

    def best(self) -> np.ndarray:
        from scipy.optimize import minimize

        start = np.zeros(self._traits.shape[1])
        if not self._counts.any():
            return start
        options = {"maxiter": STEPS, "maxfun": STEPS + 4}
        return minimize(self.objective, start, jac=True, method="L-BFGS-B", options=options).x

    def objective(self, coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative logarithm of the coefficients' probability, and its gradient."""
        weights = word_weights(self._traits, coefficients)
        ridge, sums = self._ridge(weights)
        loss, slope = ridge.loss(self._truth.outputs, self._alpha, self._counts)
        loss, slope = loss + 1e-12, (slope + slope.T).astype(np.float32)
        by_word = sum(share * own.by_word(slope) for share, own in sums)
        gradient = (by_word * weights * (1 - weights)) @ self._traits
        rows = self._truth.evidence @ self._truth.testable
        value = rows * np.log(loss) + coefficients @ coefficients
        return value / 2, rows / loss / 2 * gradient + coefficients

    def error(self, coefficients: np.ndarray) -> float:
        """The squared leave-one-out error at the best α, for which weights could stand in."""
        ridge, _ = self._ridge(word_weights(self._traits, coefficients))
        fits = (ridge.fit(self._truth.outputs, factor * self._alpha) for factor in ALPHA_FACTORS)
        return min(self._counts @ np.square(fit.errors).sum(axis=1) for fit in fits)

    def _ridge(self, weights: np.ndarray) -> tuple[ExactRidge, list[tuple[float, Any]]]:
        by_text = np.split(weights, self._cuts)
        sums = [(share, _Matrices(words, by_text)) for share, words in self._layers]
        gram = self._rest + sum(share * own.gram for share, own in sums)
        return ExactRidge(gram, *self._weighting), sums


class _Matrices:
    """Each text's weighted matrix Σ g u uᵀ, and the cosines between those."""

    def __init__(self, words: Sequence[np.ndarray], weights: Sequence[np.ndarray]) -> None:
        sums = np.array([((u.T * g) @ u).ravel() for u, g in zip(words, weights, strict=True)])
        self._words, self._units = words, unit_rows(sums)
        self._lengths, self.gram = np.vecdot(sums, self._units), self._units @ self._units.T

    def by_word(self, slope: np.ndarray) -> np.ndarray:
        """Turn a symmetric gradient in the cosines into one in the words' weights."""
        slope = slope - np.diag(np.vecdot(slope, self.gram))  # a matrix's length changes nothing
        by_text = slope / np.where(self._lengths, self._lengths, np.inf)[:, None] @ self._units
        each = zip(self._words, by_text, strict=True)
        return np.concatenate([np.vecdot(u @ own.reshape(u.shape[1], -1), u) for u, own in each])
