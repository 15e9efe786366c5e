"""Fitting SVMs and SVRs. Every choice is made by cross-validation on the rows given."""

import logging
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from treekernels.errors import InputError
from treekernels.learning.models import Classifier, Regressor
from treekernels.runtime import progress

log = logging.getLogger(__name__)

MAX_ITERATIONS = 2_000_000  # LIBSVM may never end on a badly scaled or indefinite matrix


def fit_svm(gram: np.ndarray, labels: np.ndarray, C: float) -> Classifier:
    classes = np.unique(labels)
    weights, intercepts = np.zeros((len(labels), len(classes))), np.zeros(len(classes))
    for column, name in enumerate(classes):
        svm = SVC(C=C, kernel="precomputed", max_iter=MAX_ITERATIONS).fit(gram, labels == name)
        weights[svm.support_, column] = svm.dual_coef_[0]
        intercepts[column] = svm.intercept_[0]
    support = np.flatnonzero(weights.any(axis=1))
    return Classifier(classes, support, weights[support], intercepts)


def fit_svr(
    features: np.ndarray, scores: np.ndarray, *, C: float, epsilon: float, gamma: float
) -> Regressor:
    scaler = StandardScaler().fit(features)
    kernel: dict[str, Any] = {"kernel": "rbf", "gamma": gamma} if gamma else {"kernel": "linear"}
    svr = SVR(C=C, epsilon=epsilon, max_iter=MAX_ITERATIONS, **kernel)
    svr.fit(scaler.transform(features), scores)
    return Regressor(
        scaler.mean_,
        scaler.scale_,
        np.array(gamma),
        svr.support_vectors_,
        svr.dual_coef_[0],
        np.array(svr.intercept_[0]),
    )


def train_classifier(
    gram: np.ndarray,
    labels: np.ndarray,
    groups: Sequence[str],
    *,
    C: Sequence[float],
    folds: int,
    seed: int,
) -> tuple[Classifier, dict[str, Any]]:
    """Take the most accurate C, the smallest on a tie. Rows of one group share a fold."""
    sizes = Counter(label for label, _ in set(zip(labels.tolist(), groups, strict=True)))
    if len(sizes) < 2:
        raise InputError("the training rows have only one class")
    if sizes[rarest := min(sorted(sizes), key=sizes.__getitem__)] < folds:
        raise InputError(
            f"the class {rarest!r} has {sizes[rarest]} distinct training text(s), too few for "
            f"{folds} folds"
        )
    splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
    candidates = sorted(set(C))
    correct = np.zeros(len(candidates))
    with _capped_fits() as record:
        for fit, held in progress(list(splitter.split(labels, labels, groups)), "Choosing C"):
            known, unknown = gram[np.ix_(fit, fit)].astype(float), gram[np.ix_(held, fit)]
            for index, value in enumerate(candidates):
                predicted = fit_svm(known, labels[fit], value).predict(unknown)
                correct[index] += (predicted == labels[held]).sum()
        best = candidates[correct.argmax()]
        model = fit_svm(gram.astype(float), labels, best)
    return model, record | {"chosen": {"C": best}, "validated": 100 * correct.max() / len(labels)}


def train_regressor(
    features: np.ndarray,
    scores: np.ndarray,
    groups: Sequence[str],
    *,
    C: Sequence[float],
    epsilon: Sequence[float],
    gamma: Sequence[float],
    folds: int,
    seed: int,
) -> tuple[Regressor, dict[str, Any]]:
    """Take the settings with the least squared error. Rows of one group share a fold."""
    if len(set(groups)) < folds:
        raise InputError(
            f"{len(set(groups))} distinct training pair(s) are too few for {folds} folds"
        )
    if not np.ptp(scores):
        raise InputError("the training pairs all have the same score")
    splits = list(GroupKFold(folds, shuffle=True, random_state=seed).split(scores, groups=groups))
    candidates = [{"C": c, "epsilon": e, "gamma": g} for c, e, g in product(C, epsilon, gamma)]
    predicted = np.empty((len(candidates), len(scores)))
    with _capped_fits() as record:
        for index, candidate in enumerate(progress(candidates, "Choosing the SVR")):
            for fit, held in splits:
                model = fit_svr(features[fit], scores[fit], **candidate)
                predicted[index, held] = model.predict(features[held])
        best = ((predicted - scores) ** 2).mean(axis=1).argmin()
        model = fit_svr(features, scores, **candidates[best])
    pearson = np.corrcoef(predicted[best], scores)[0, 1]
    return model, record | {"chosen": candidates[best], "validated": pearson}


@contextmanager
def _capped_fits() -> Iterator[dict[str, Any]]:
    """Count the fits that reach the cap, and say so once."""
    record: dict[str, Any] = {}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        yield record
    others = [warning for warning in caught if warning.category is not ConvergenceWarning]
    for message in dict.fromkeys(str(warning.message) for warning in others):
        log.warning(message)
    record["capped_fits"] = capped = len(caught) - len(others)
    if capped:
        log.warning("%d fit(s) stopped at the cap of %d iterations", capped, MAX_ITERATIONS)
