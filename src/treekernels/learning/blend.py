"""Learning from a weighted sum of kernels: given matrices, and an RBF kernel on pairs' features."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from treekernels.data.landmarks import choose_landmarks
from treekernels.learning.classification import train_classifier
from treekernels.learning.fits import report_capped
from treekernels.learning.models import Blend
from treekernels.learning.parts import Parts
from treekernels.learning.regression import MAX_ITERATIONS
from treekernels.learning.scores import pearson
from treekernels.learning.search import Trial, choose, folds_for
from treekernels.learning.tuning import Settings, climb, soft_errors


def train_blend(
    parts: Parts,
    rows: np.ndarray,
    gold: np.ndarray,
    groups: Sequence[str],
    *,
    tuning: Mapping[str, Any],
    folds: int,
    seed: int,
    **grid: Sequence[float],
) -> tuple[Blend, dict[str, Any]]:
    """An SVR if `gold` is scores, and else an SVM. `gold` and `groups` are those of `rows`.

    The weights are chosen on a sample, in folds of its own, and then C on all rows.
    """
    scored, unset = gold.dtype.kind == "f", np.empty(0)
    mean = scale = unset
    lines = dict.fromkeys(parts.matrices if parts.kernels > 1 else [], tuning["weight"])
    if parts.features.size:
        scaler = StandardScaler().fit(parts.features[rows])
        mean, scale, lines["gamma"] = scaler.mean_, scaler.scale_, tuning["gamma"]
    start = {name: 1 if name in parts.matrices else _middle(line) for name, line in lines.items()}
    if scored:
        lines |= grid
        start |= {name: _middle(line) for name, line in grid.items()}

    def blank(settings: Settings, columns: np.ndarray) -> Blend:
        shares = np.array([settings.get(name, 1) for name in parts.matrices], float)
        gamma = np.array(settings.get("gamma", 0) / max(len(mean), 1))
        return Blend(mean, scale, gamma, shares, columns, unset, unset, unset)

    sample = choose_landmarks(len(rows), tuning["rows"], seed)
    sampled = parts.among(rows[sample])
    within = np.arange(len(sample))
    fold = folds_for(gold[sample], [groups[index] for index in sample], folds, seed + 1)

    def loss(settings: Settings) -> float:
        gram = blank(settings, within).kernel(sampled, within)
        if not scored:
            return soft_errors(gram, gold[sample], fold)
        [trial] = _svr_trials(gram, gold[sample], fold, [settings["C"]], settings["epsilon"])
        return float(np.square(trial.held_out - gold[sample]).mean())

    settings = climb(start, lines, loss)
    model = blank(settings, rows)
    gram = model.kernel(parts, rows)
    if scored:
        fold = folds_for(gold, groups, folds, seed)
        model, record = _train_svr(model, gram, gold, fold, grid["C"], settings["epsilon"])
    else:
        search: dict[str, Any] = {"C": grid["C"], "class_weight": grid["class_weight"]}
        svm, record = train_classifier(gram, gold, groups, folds=folds, seed=seed, **search)
        arrays = {"weights": svm.weights, "intercepts": svm.intercepts, "classes": svm.classes}
        model = replace(model, support=rows[svm.support], **arrays)
    return model, record | {"chosen": settings | record["chosen"]}


def _middle(values: Sequence[float]) -> float:
    return sorted(values)[len(values) // 2]


def _train_svr(
    blank: Blend, gram: Any, scores: Any, fold: Any, C: Sequence[float], epsilon: float
) -> tuple[Blend, dict[str, Any]]:
    trials = list(_svr_trials(gram, scores, fold, C, epsilon))
    best, held_out = choose(trials, np.square([trial.held_out - scores for trial in trials]), fold)
    svr = _svr(gram, scores, best.settings["C"], epsilon)
    arrays = {"weights": svr.dual_coef_[0], "intercepts": svr.intercept_}
    record = {
        "chosen": best.settings,
        "validated": float(pearson(held_out, scores)),
        "held_out": held_out.tolist(),
        "folds": int(fold.max()) + 1,
        **report_capped(svr.fit_status_ + sum(trial.capped for trial in trials)),
    }
    return replace(blank, support=blank.support[svr.support_], **arrays), record


def _svr_trials(
    gram: np.ndarray, scores: np.ndarray, fold: np.ndarray, C: Sequence[float], epsilon: float
) -> Iterator[Trial]:
    held_out, capped = np.empty((len(C), len(scores))), np.zeros(len(C), int)
    for held in fold == np.unique(fold)[:, None]:
        among, against = gram[~held][:, ~held].astype(float, order="C"), gram[held][:, ~held]
        for index, cost in enumerate(C):
            svr = _svr(among, scores[~held], cost, epsilon)
            held_out[index, held] = against[:, svr.support_] @ svr.dual_coef_[0] + svr.intercept_
            capped[index] += svr.fit_status_
    return map(Trial, ({"C": cost} for cost in C), held_out, capped.tolist())


def _svr(gram: np.ndarray, scores: np.ndarray, C: float, epsilon: float) -> SVR:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svr = SVR(kernel="precomputed", C=C, epsilon=epsilon, max_iter=MAX_ITERATIONS)
        return svr.fit(gram, scores)
