"""Each kernel's share in a sum, by the leave-one-out error of kernel ridge regression.

A few rows cannot tell good shares from lucky ones. So the shares start from given ones, and their
logarithms pay for moving away: the result is the most probable under a normal prior.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from treekernels.learning.leave_one_out import ExactRidge, RidgeFit, duplicates
from treekernels.learning.search import Targets
from treekernels.utils.progress import progress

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
