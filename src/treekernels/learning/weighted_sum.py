"""The learner of a config's `combinations`: an SVM or an SVR on a weighted sum of kernels.

The sum has the given matrices and, unlike ridge regression's, an RBF kernel on pairs' features.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treekernels.learning.classification import train_svm
from treekernels.learning.regression import fit_svr, svr_trials
from treekernels.learning.tuning import Settings, coordinate_search, soft_errors
from treekernels.learning.validation import FitRecord, GroundTruth, Trial, choose
from treekernels.learning.weights import Values, WeightedSum, standardised
from treekernels.utils.progress import progress
from treekernels.utils.vectors import stacked


def train_weighted_sum(
    values: Values, truth: GroundTruth, *, tuning: Mapping[str, Any], **grid: Sequence[float]
) -> tuple[WeightedSum, FitRecord]:
    """Choose the kernels' weights on a sample, and then fit the SVM or SVR on all rows."""
    mean = scale = unset = np.empty(0)
    several = len(values.matrices) + bool(values.features.size) > 1
    candidates = dict.fromkeys(values.matrices if several else [], tuning["weight"])
    if values.features.size:
        _, mean, scale = standardised(values.features[: len(truth.gold)])
        candidates["gamma"] = tuning["gamma"]
    candidates |= grid if truth.scored else {}
    start = {
        name: 1 if name in values.matrices else _median(own) for name, own in candidates.items()
    }

    def summed(settings: Settings, among: Values, count: int) -> tuple[WeightedSum, np.ndarray]:
        """Build the sum without dual weights, and its Gram matrix of the first `count` rows."""
        shares = np.array([settings.get(name, 1) for name in values.matrices], float)
        gamma, rows = np.array(settings.get("gamma", 0) / max(len(mean), 1)), np.arange(count)
        unfitted = WeightedSum(mean, scale, gamma, shares, rows, unset, unset, unset)
        return unfitted, stacked(map(unfitted.kernel, among.bands(count)), count)

    rows, sample = truth.sample(tuning["rows"])
    sampled = values.among(rows)

    def loss(settings: Settings) -> float:
        bar.update()
        gram = summed(settings, sampled, len(rows))[1]
        if not truth.scored:
            return soft_errors(gram, sample)
        [trial] = _svr_trials(gram, sample, [settings["C"]], settings)
        return float(np.square(trial.held_out - sample.gold).mean())

    with progress(None, "Weighing the kernels", unit=" settings") as bar:
        settings = coordinate_search(start, candidates, loss)
    unfitted, gram = summed(settings, values, len(truth.gold))
    if truth.scored:
        arrays, record = choose(_svr_trials(gram, truth, grid["C"], settings), truth)
    else:
        svm, record = train_svm(values._replace(matrices={"sum": gram}), truth, **grid)
        arrays = vars(svm)
    return replace(unfitted, **arrays), replace(record, chosen=settings | record.chosen)


def _median(values: Sequence[float]) -> float:
    return sorted(values)[len(values) // 2]


def _svr_trials(
    gram: np.ndarray, truth: GroundTruth, C: Sequence[float], settings: Settings
) -> Iterator[Trial]:
    """Cross-validate an SVR for each C, on the Gram matrix that was summed under `settings`."""

    def refit(C: float, epsilon: float, gamma: float) -> tuple[dict[str, np.ndarray], int]:
        svr = fit_svr(gram, truth.gold, kernel="precomputed", C=C, epsilon=epsilon)
        arrays = {"weights": svr.dual_coef_[0], "intercepts": svr.intercept_}
        return arrays | {"support": svr.support_}, svr.fit_status_

    trials = svr_trials(lambda *_: gram, refit, truth, C, [settings["epsilon"]], [0])
    return (trial._replace(settings={"C": trial.settings["C"]}) for trial in trials)
