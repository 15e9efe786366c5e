"""Training a classifier. C is chosen by cross-validation on the rows given."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from treekernels.errors import InputError
from treekernels.learning.fits import Fits, report_capped
from treekernels.learning.linear import linear_path
from treekernels.learning.models import Classifier
from treekernels.learning.projection import projection
from treekernels.learning.smo import svm_path
from treekernels.runtime import progress


def train_classifier(
    values: np.ndarray,
    labels: np.ndarray,
    groups: Sequence[str],
    *,
    C: Sequence[float],
    folds: int,
    seed: int,
    landmarks: np.ndarray | None = None,
) -> tuple[Classifier, dict[str, Any]]:
    """Take the most accurate C, the smallest on a tie. Rows of one group share a fold.

    `values` starts with the labelled rows. It is a Gram matrix, or has a column for each landmark.
    """
    fold, rows = _folds(labels, groups, folds, seed), np.arange(len(labels))
    classes, candidates = np.unique(labels), sorted(set(C))
    # A problem for each class against the rest, without each fold and then with all rows.
    used = fold[:, None] != np.arange(folds + 1)
    signs = used[:, :, None] * np.where(labels[:, None] == classes, 1, -1).astype(np.int8)[:, None]
    signs = signs.reshape(len(labels), -1)
    if landmarks is None:
        columns, path = rows, svm_path(values, signs, candidates)
    else:
        columns, path = landmarks, _on_landmarks(values, landmarks, signs, candidates)

    models, correct, capped = [], [], 0
    for fits in progress(path, "Choosing C", total=len(candidates)):
        held_out = fits.decisions.reshape(len(labels), folds + 1, -1)[rows, fold]
        correct.append((classes[held_out.argmax(axis=1)] == labels).sum())
        weights, intercepts = fits.weights[:, -len(classes) :], fits.intercepts[-len(classes) :]
        support = weights.any(axis=1)
        models.append(Classifier(classes, columns[support], weights[support], intercepts))
        capped += fits.capped
    best = int(np.argmax(correct))
    record = {"chosen": {"C": candidates[best]}, "validated": 100 * correct[best] / len(labels)}
    if landmarks is not None:
        record["landmarks"] = len(landmarks)
    return models[best], report_capped(capped) | record


def _folds(labels: np.ndarray, groups: Sequence[str], folds: int, seed: int) -> np.ndarray:
    sizes = Counter(label for label, _ in set(zip(labels.tolist(), groups, strict=True)))
    if len(sizes) < 2:
        raise InputError("the training rows have only one class")
    if sizes[rarest := min(sorted(sizes), key=sizes.__getitem__)] < folds:
        raise InputError(
            f"the class {rarest!r} has {sizes[rarest]} distinct training text(s), too few for "
            f"{folds} folds"
        )
    splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
    fold = np.empty(len(labels), int)
    for index, (_, held) in enumerate(splitter.split(labels, labels, groups)):
        fold[held] = index
    return fold


def _on_landmarks(
    values: np.ndarray, landmarks: np.ndarray, signs: np.ndarray, C: Sequence[float]
) -> Iterator[Fits]:
    """A linear SVM on Nyström features, with its weights put back on the landmarks."""
    to_features = projection(values[landmarks])
    features = values[: len(signs)] @ to_features.astype(values.dtype)
    low, high = np.where(signs > 0, 1, -np.inf), np.where(signs < 0, -1, np.inf)
    for fits in linear_path(features, low, high, C):
        yield fits._replace(weights=to_features @ fits.weights)
