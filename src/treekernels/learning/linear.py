"""The linear learner: SVMs, SVRs and ridge regression on vectors, in a time linear in the rows.

A kernel without vectors gets Nyström's, from its values with landmarks.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from treekernels.learning.features import Features
from treekernels.learning.solvers import Dual, Primal, Solver
from treekernels.learning.validation import GroundTruth
from treekernels.learning.weights import Summable
from treekernels.utils.progress import progress
from treekernels.utils.threads import cut

log = logging.getLogger(__name__)

ROUNDS, LONGEST_STEP = 5, 1.0  # of weighing the kernels; and of a share's logarithm in each
STRIDE = 1.5  # a kernel's part in the values grows more slowly than its share
DOUBT = 10  # rows' worth of squared error, which holds back a step that rests on few rows
WEIGHING_ROWS = 20_000  # more would change nothing
NEGLIGIBLE = 1e-6  # of the largest eigenvalue; kernel values hold about seven digits


class Fits(NamedTuple):
    """The solutions of several problems on the same rows, for one C. Each problem is a column."""

    weights: np.ndarray  # of the support: training rows, or landmarks
    intercepts: np.ndarray
    decisions: np.ndarray  # for every row, also those that a problem leaves out
    capped: int  # how many stopped at the solver's limit
    linear: np.ndarray = np.empty(0)  # as in `WeightedSum`

    def adding_up_to(self, total: float) -> "Fits":
        """Make the classes' values add up as the optimum's do, which a solver only comes near."""

        def even(values: np.ndarray, total: float = 0) -> np.ndarray:
            return values + (total - values.sum(axis=-1, keepdims=True)) / len(self.intercepts)

        weights, linear = even(self.weights), even(self.linear)
        return Fits(
            weights, even(self.intercepts, total), even(self.decisions, total), self.capped, linear
        )


def beyond_margins(one_hot: np.ndarray, no: float) -> tuple[np.ndarray, np.ndarray]:
    """A hinge loss's intervals: from 1 up for a row's own labels, and up to `no` for others."""
    return np.where(one_hot > 0, 1, -np.inf), np.where(one_hot > 0, np.inf, no)


class LinearLearner:
    """Learns from the sum of the kernels that have `shares`. It reads their values only once."""

    def __init__(self, values: Summable, shares: Mapping[str, float], truth: GroundTruth) -> None:
        self._values, self._shares, self._fold = values, shares, truth.fold
        first = values.of(np.arange(1), shares)
        self._matrices, self._embedded = list(first.matrices), list(first.vectors)
        self.support, self._to_features = np.empty(0, int), np.empty((0, 0), np.float32)
        if self._matrices:
            assert values.landmarks is not None
            self.support, own = values.landmarks, values.of(values.landmarks, self._matrices)
            self._to_features = projection(self._summed(own.matrices)).astype(np.float32)
        self.features = Features(self._vectors, len(truth.gold))
        self.centre = self.features.mean[self._to_features.shape[1] :]

    def _summed(self, matrices: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.asarray(sum(self._shares[name] * own for name, own in matrices.items()))

    def _vectors(self, rows: np.ndarray) -> list[Any]:
        own = self._values.of(rows, self._shares)
        mapped = [self._summed(own.matrices) @ self._to_features] if own.matrices else []
        return [*mapped, *own.vectors.values()]

    def path(
        self, low: np.ndarray, high: np.ndarray, C: Sequence[float], importance: np.ndarray
    ) -> Iterator[Fits]:
        """Yield all rows' solution for each C, with each row's decisions by the other folds'.

        A problem is a column of `low` and `high`. `importance` multiplies C, row by row.
        """
        solver = self._solver(low, high)
        for cost in C:
            yield self._fits(solver, solver.solve(cost * importance))

    def ridge(
        self, Y: np.ndarray, alpha: float, importance: np.ndarray, tied: bool, fixed: bool
    ) -> tuple[Fits, dict[str, float]]:
        """Fit ridge regression in a few passes, and return it with the kernels' final shares.

        Between passes, each share follows how much more of its kernel the held-out rows ask for.
        Their sum is free, which stands in for α. `tied` shares move as one, and `fixed` ones stay.
        """
        Y = Y - (mean := np.average(Y, axis=0, weights=importance))  # no intercept need hold it
        solver, costs = self._solver(Y, Y), importance / (2 * alpha)
        for _ in progress(range(ROUNDS), "Weighing the kernels", unit=" passes"):
            solver.improve(costs)
            if not fixed:
                steps = STRIDE * _wanted(solver, Y, importance, tied)
                solver.reweigh(np.exp(steps.clip(-LONGEST_STEP, LONGEST_STEP)))
        fits, shares = self._fits(solver, solver.improve(costs, last=True)), solver.shares.tolist()
        fits = fits._replace(intercepts=fits.intercepts + mean, decisions=fits.decisions + mean)
        of_matrices = shares.pop(0) if self._matrices else 0
        moved = {name: of_matrices * self._shares[name] for name in self._matrices}
        return fits, moved | dict(zip(self._embedded, shares, strict=True))

    def _solver(self, low: np.ndarray, high: np.ndarray) -> Solver:
        shares = [1.0] * bool(self._matrices) + [self._shares[name] for name in self._embedded]
        kind = Primal if self.features.are_few else Dual
        return kind(self.features, np.array(shares), low, high, self._fold)

    def _fits(self, solver: Solver, capped: int) -> Fits:
        weights, intercepts = solver.on_all_rows()
        decisions = np.empty((len(self._fold), len(intercepts)))
        for rows, parts in solver.held_out():
            decisions[rows] = parts.sum(axis=0)
        mapped, linear = np.vsplit(weights, [self._to_features.shape[1]])
        return Fits(self._to_features @ mapped, intercepts, decisions, capped, linear)


def _wanted(solver: Solver, Y: np.ndarray, importance: np.ndarray, tied: bool) -> np.ndarray:
    """By what share of itself each kernel's part should grow, for the least held-out error."""
    some = next(cut(solver.held_out(), lambda each: len(each[0]), WEIGHING_ROWS))[1]
    rows, parts = np.concatenate([each[0] for each in some]), np.hstack([each[1] for each in some])
    misses, weights = Y[rows] - parts.sum(axis=0), importance[rows] / importance[rows].mean()
    parts = parts[:-1].sum(axis=0, keepdims=True) if tied else parts[:-1]
    parts = parts - np.average(parts, axis=1, weights=weights, keepdims=True)
    products = np.einsum("kic,lic,i->kl", parts, parts, weights, optimize=True)
    damping = DOUBT * weights @ np.square(misses).mean(axis=1) / len(rows) + 1e-3 * products.trace()
    slopes = np.einsum("kic,ic->k", parts, weights[:, None] * misses)
    steps = np.linalg.solve(products + (damping or 1) * np.eye(len(parts)), slopes)
    return np.resize(steps, len(solver.shares))


def projection(gram: np.ndarray) -> np.ndarray:
    """Compute the Nyström map, from kernel values with the landmarks to features.

    `gram` is the landmarks' own matrix. Directions of negative eigenvalue are dropped. Such a
    kernel's values need not be small along a direction of small eigenvalue, so none counts as
    smaller than the most negative is large.
    """
    values, vectors = np.linalg.eigh(np.asarray(gram, float))
    kept = np.flatnonzero(values > NEGLIGIBLE * max(values[-1], 0))[::-1]
    if negative := (values < -NEGLIGIBLE * abs(values[-1])).sum():
        log.info("The kernel is indefinite: %d of %d directions are dropped", negative, len(values))
    return vectors[:, kept] / np.sqrt(np.maximum(values[kept], -values[0]))
