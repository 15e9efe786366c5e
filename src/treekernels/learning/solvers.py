"""The linear learner's solver: of the dual where features are many, and of the primal where few.

A problem wants each row's value inside an interval, and pays C times its squared distance from
there. All classes and folds share each product with the features, which are read block by block.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from treekernels.learning.features import Block, Features
from treekernels.utils.progress import progress

MOST_PASSES, MOST_STEPS = 100, 2000
GAIN = 1e-4  # of all that the dual has gained; a pass that adds less is the last
FALL = 1e-6  # of the primal, likewise for a step; 32-bit products allow little less
SWEEPS, ENOUGH = 20, 0.03  # within a block: see `descend`


class Solver(ABC):
    """Solves each column of `low` and `high` without each fold, and last on all rows.

    The kernel is the sum of those in `features`, times their `shares`. Each call starts from the
    last one's solution, and takes each row's C.
    """

    def __init__(
        self,
        features: Features,
        shares: np.ndarray,
        low: np.ndarray,
        high: np.ndarray,
        fold: np.ndarray,
    ) -> None:
        self.shares, self._features, self._fold = shares.astype(np.float32), features, fold
        self._bounds = low.astype(np.float32), high.astype(np.float32)
        self._sets, self._columns = int(fold.max()) + 2, low.shape[1]
        self._intercepts = np.zeros(self._sets * self._columns, np.float32)
        self._weights = np.zeros((sum(features.widths), len(self._intercepts)), np.float32)

    @abstractmethod
    def solve(self, costs: np.ndarray) -> int:
        """Reach the optimum, or else return how many problems stopped at the limit."""

    def improve(self, costs: np.ndarray, last: bool = False) -> int:
        """Like `solve`, but it may stop well short."""
        return self.solve(costs)

    def reweigh(self, factors: np.ndarray) -> None:
        """Multiply the kernels' shares."""
        self.shares *= factors
        self._weights *= factors.repeat(self._features.widths).astype(np.float32)[:, None]

    def on_all_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """The weights and the intercepts."""
        last = slice(-self._columns, None)
        return self._weights[:, last].copy(), self._intercepts[last].astype(float)

    def held_out(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield rows, and their values without their fold: by kernel, and last the intercept."""
        for block in self._features.blocks():
            weights = [self._weights[columns] for columns in block.columns]
            for fold in np.unique(own := self._fold[block.rows]).tolist():
                rows, problems = (
                    own == fold,
                    slice(fold * self._columns, (fold + 1) * self._columns),
                )
                parts = [
                    x[rows] @ w[:, problems] for x, w in zip(block.vectors, weights, strict=True)
                ]
                intercepts = np.broadcast_to(self._intercepts[problems], parts[0].shape)
                yield block.rows[rows], np.array([*parts, intercepts])

    def _values(self, block: Block) -> np.ndarray:
        each = zip(block.vectors, block.columns, strict=True)
        return sum((x @ self._weights[columns] for x, columns in each), self._intercepts)

    def _intervals(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        """The low ends and the high. A problem without a row's fold accepts any value for it."""
        held = (self._fold[rows, None] == np.arange(self._sets))[:, :, None]
        for bound, free in zip(self._bounds, (-np.inf, np.inf), strict=True):
            yield np.where(held, free, bound[rows, None]).reshape(len(rows), -1)


class Dual(Solver):
    """Block coordinate ascent, which needs about as many passes for any number of rows.

    The intercept is the weight of a constant feature, as in liblinear.
    """

    def __init__(self, features: Features, shares: np.ndarray, *problems: np.ndarray) -> None:
        super().__init__(features, shares, *problems)
        self._dual = np.zeros((len(self._fold), len(self._intercepts)), np.float32)
        self._constant = np.float32(shares @ features.squares or 1)  # its square
        self._passes, self._gained = 0, 0.0

    def solve(self, costs: np.ndarray) -> int:
        for _ in progress(range(MOST_PASSES), "Solving", unit=" passes"):
            before = self._gained
            self.improve(costs)
            if self._gained - before <= GAIN * self._gained:
                return 0
        return len(self._intercepts)

    def improve(self, costs: np.ndarray, last: bool = False) -> int:
        """Make one pass. The `last` takes ever shorter steps, or its final block would prevail."""
        from treekernels.learning.descent import descend  # it imports numba

        self._passes, count = self._passes + 1, len(self._features)
        blocks = progress(self._features.blocks(self._passes), "Fitting", count, unit=" blocks")
        for at, block in enumerate(blocks):
            rows, before = block.rows, self._dual[block.rows]
            gram = np.tensordot(self.shares, block.grams, 1) + self._constant
            given = self._values(block), before, *self._intervals(rows)
            values, dual, low, high = (each.T.copy() for each in given)
            ridge = 0.5 / costs[rows]
            self._gained += descend(gram, values, dual, low, high, ridge, SWEEPS, ENOUGH)
            change = (dual.T - before) * (1 - last * at / count)
            self._dual[rows] += change
            self._intercepts += self._constant * change.sum(axis=0)
            for share, columns, x in zip(self.shares, block.columns, block.vectors, strict=True):
                self._weights[columns] += x.T @ (share * change)
        return 0


class Primal(Solver):
    """L-BFGS along the features' principal axes, with a free intercept.

    With far more rows than features the dual would take hundreds of passes.
    """

    def solve(self, costs: np.ndarray) -> int:
        from scipy.optimize import minimize

        features, (squares, axes) = self._features, self._features.axes
        mean, penalties = features.mean, 1 / self.shares.repeat(features.widths)[:, None]
        curvatures = np.append(np.square(axes).T @ penalties, 1)
        curvatures += costs.mean() * np.append(squares, len(costs)) / 2
        scale, costs = curvatures[:, None] ** -0.5, costs.astype(np.float32)[:, None]

        def move_to(point: np.ndarray) -> None:
            """The point has the weights on the axes, and then the values of the mean row."""
            unscaled = (point.reshape(len(scale), -1) * scale).astype(np.float32)
            self._weights = axes @ unscaled[:-1]
            self._intercepts = unscaled[-1] - mean @ self._weights

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            bar.update()
            move_to(point)
            gradient, of_mean = penalties * self._weights, np.zeros_like(self._intercepts)
            loss = (gradient * self._weights).sum(dtype=float) / 2
            for block in features.blocks():
                misses = self._values(block)
                misses -= np.clip(misses, *self._intervals(block.rows))
                slopes = 2 * costs[block.rows] * misses
                loss += (slopes * misses).sum(dtype=float) / 2
                of_mean += slopes.sum(axis=0)
                for columns, x in zip(block.columns, block.vectors, strict=True):
                    gradient[columns] += x.T @ slopes
            gradient = axes.T @ (gradient - np.outer(mean, of_mean))
            return loss, (np.vstack([gradient, of_mean]) * scale).ravel()

        start = np.vstack([axes.T @ self._weights, self._intercepts + mean @ self._weights]) / scale
        options = {"ftol": FALL, "maxiter": MOST_STEPS, "maxcor": 5}
        with progress(None, "Fitting", unit=" steps") as bar:
            found = minimize(objective, start.ravel(), (), "L-BFGS-B", jac=True, options=options)
        move_to(found.x)
        return len(self._intercepts) if found.nit >= MOST_STEPS else 0
