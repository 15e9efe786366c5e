"""Learning from a weighted sum of kernels: given matrices, and an RBF kernel on pairs' features."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from treekernels.learning.classification import train_svm
from treekernels.learning.regression import fit_svr, fits_on_matrix, svr_trials
from treekernels.learning.tuning import Settings, coordinate_search, soft_errors
from treekernels.learning.validation import Record, Targets, Trial, choose
from treekernels.learning.weights import Values, WeightedSum, standardised
from treekernels.utils.progress import progress
from treekernels.utils.vectors import stacked


def train_weighted_sum(
    values: Values, targets: Targets, *, tuning: Mapping[str, Any], **grid: Sequence[float]
) -> tuple[WeightedSum, Record]:
    """An SVR or an SVM. The kernels' shares are chosen on a sample, and then C on all rows."""
    mean = scale = unset = np.empty(0)
    several = len(values.matrices) + bool(values.features.size) > 1
    lines = dict.fromkeys(values.matrices if several else [], tuning["weight"])
    if values.features.size:
        _, mean, scale = standardised(values.features[: len(targets.gold)])
        lines["gamma"] = tuning["gamma"]
    lines |= grid if targets.scored else {}
    start = {name: 1 if name in values.matrices else _middle(line) for name, line in lines.items()}

    def summed(settings: Settings, among: Values, count: int) -> tuple[WeightedSum, np.ndarray]:
        """Without weights yet, and its Gram matrix of the first `count` rows."""
        shares = np.array([settings.get(name, 1) for name in values.matrices], float)
        gamma, rows = np.array(settings.get("gamma", 0) / max(len(mean), 1)), np.arange(count)
        blank = WeightedSum(mean, scale, gamma, shares, rows, unset, unset, unset)
        return blank, stacked(map(blank.kernel, among.bands(count)), count)

    rows, sample = targets.sample(tuning["rows"])
    sampled = values.among(rows)

    def loss(settings: Settings) -> float:
        bar.update()
        gram = summed(settings, sampled, len(rows))[1]
        if not targets.scored:
            return soft_errors(gram, sample)
        [trial] = _svr_trials(gram, sample, [settings["C"]], settings["epsilon"])
        return float(np.square(trial.held_out - sample.gold).mean())

    with progress(None, "Weighing the kernels", unit=" settings") as bar:
        settings = coordinate_search(start, lines, loss)
    blank, gram = summed(settings, values, len(targets.gold))
    if targets.scored:
        arrays, record = choose(_svr_trials(gram, targets, grid["C"], settings["epsilon"]), targets)
    else:
        svm, record = train_svm(values._replace(matrices={"sum": gram}), targets, **grid)
        arrays = vars(svm)
    return replace(blank, **arrays), replace(record, chosen=settings | record.chosen)


def _middle(values: Sequence[float]) -> float:
    return sorted(values)[len(values) // 2]


def _svr_trials(
    gram: np.ndarray, targets: Targets, C: Sequence[float], epsilon: float
) -> Iterator[Trial]:
    def fit_all(settings: dict[str, float]) -> tuple[dict[str, np.ndarray], int]:
        svr = fit_svr(gram, targets.gold, **settings)
        arrays = {"weights": svr.dual_coef_[0], "intercepts": svr.intercept_}
        return arrays | {"support": svr.support_}, svr.fit_status_

    on_fold = partial(fits_on_matrix, gram, targets.gold, C=C, epsilon=epsilon)
    settings = [{"C": cost, "epsilon": epsilon} for cost in dict.fromkeys(C)]
    return svr_trials(on_fold, fit_all, targets, settings)
