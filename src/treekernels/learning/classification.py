"""Training a classifier. Its settings are chosen by cross-validation on the rows given."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from treekernels.data.landmarks import choose_landmarks
from treekernels.learning.fits import Fits, report_capped
from treekernels.learning.linear import linear_path
from treekernels.learning.models import Classifier, FeatureClassifier, Regressor
from treekernels.learning.projection import projection
from treekernels.learning.search import Trial, choose, class_folds
from treekernels.learning.smo import svm_path
from treekernels.utils.progress import progress


def train_classifier(
    values: np.ndarray,
    labels: np.ndarray,
    groups: Sequence[str | int],
    *,
    C: Sequence[float],
    folds: int,
    seed: int,
    landmarks: np.ndarray | None = None,
    vectors: bool = False,
    class_weight: Sequence[float] = (),
) -> tuple[Classifier, dict[str, Any]]:
    """Take the most accurate C, the smallest on a tie. Rows of one group share a fold.

    `values` starts with the labelled rows. It is a Gram matrix, or has a column for each landmark,
    or holds `vectors` for a linear SVM. A `class_weight` of p multiplies a row's C by its class's
    rarity to the power p; at 1, all classes weigh the same.
    """
    fold = class_folds(labels, groups, folds, seed)
    _, own, sizes = np.unique(labels, return_inverse=True, return_counts=True)

    def trials() -> Iterator[Trial]:
        for power in sorted(class_weight) or [0]:
            importance = (sizes.mean() / sizes)[own] ** power
            further = {"class_weight": power} if class_weight else {}
            for trial in _trials(values, labels, fold, C, landmarks, vectors, importance):
                yield trial._replace(settings=trial.settings | further)

    return _best(trials(), labels, fold, landmarks)


def train_feature_classifier(
    features: np.ndarray,
    labels: np.ndarray,
    groups: Sequence[str | int],
    *,
    C: Sequence[float],
    gamma: Sequence[float],
    folds: int,
    seed: int,
    landmarks: int | None = None,
) -> tuple[FeatureClassifier, dict[str, Any]]:
    """The same on an RBF kernel of the standardised features, whose gamma is chosen too."""
    fold, scaler = class_folds(labels, groups, folds, seed), StandardScaler().fit(features)
    rows = None if landmarks is None else np.array(choose_landmarks(len(labels), landmarks, seed))
    points, unset = scaler.transform(features), np.empty(0)

    def trials() -> Iterator[Trial]:
        for width in gamma:
            scaling = scaler.mean_, scaler.scale_, np.array(width)
            blank = Regressor(*scaling, points if rows is None else points[rows], unset, unset)
            for trial in _trials(blank.kernel(features), labels, fold, C, rows):
                svm = trial.model
                arrays = points[svm.support], svm.weights, svm.intercepts, svm.classes
                settings = trial.settings | {"gamma": width}
                yield trial._replace(settings=settings, model=FeatureClassifier(*scaling, *arrays))

    return _best(trials(), labels, fold, rows)


def _best(
    search: Iterable[Trial], labels: np.ndarray, fold: np.ndarray, landmarks: np.ndarray | None
) -> tuple[Any, dict[str, Any]]:
    trials = list(progress(search, "Choosing the SVM", unit=" settings"))
    best, held_out = choose(trials, np.array([t.held_out != labels for t in trials]), fold)
    record = {
        "chosen": best.settings,
        "validated": 100 * (held_out == labels).mean(),
        "held_out": held_out.tolist(),
        "folds": int(fold.max()) + 1,
    }
    if landmarks is not None:
        record["landmarks"] = len(landmarks)
    return best.model, report_capped(sum(trial.capped for trial in trials)) | record


def problems(labels: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """The signs of each class against the rest, without each fold and then with all rows."""
    used = fold[:, None] != np.arange(fold.max() + 2)
    signs = np.where(labels[:, None] == np.unique(labels), 1, -1).astype(np.int8)
    return (used[:, :, None] * signs[:, None]).reshape(len(labels), -1)


def _trials(
    values: np.ndarray,
    labels: np.ndarray,
    fold: np.ndarray,
    C: Sequence[float],
    landmarks: np.ndarray | None,
    vectors: bool = False,
    importance: Any = 1.0,
) -> Iterator[Trial]:
    rows, classes, costs = np.arange(len(labels)), np.unique(labels), sorted(set(C))
    task = problems(labels, fold), costs, importance
    if vectors:
        columns, path = np.arange(values.shape[1]), _linear(values[: len(labels)], *task)
    elif landmarks is None:
        columns, path = rows, svm_path(values, *task)
    else:
        columns, path = landmarks, _on_landmarks(values, landmarks, *task)
    for cost, fits in zip(costs, path, strict=True):
        held_out = fits.decisions.reshape(len(labels), -1, len(classes))[rows, fold]
        weights, intercepts = fits.weights[:, -len(classes) :], fits.intercepts[-len(classes) :]
        if len(classes) == 2:  # one problem and its mirror image, which rounding has set apart
            weights, intercepts = ((a - a[..., ::-1]) / 2 for a in (weights, intercepts))
        support = weights.any(axis=1)
        model = Classifier(classes, columns[support], weights[support], intercepts)
        yield Trial({"C": cost}, classes[held_out.argmax(axis=1)], fits.capped, model)


def _on_landmarks(
    values: np.ndarray,
    landmarks: np.ndarray,
    signs: np.ndarray,
    C: Sequence[float],
    importance: Any,
) -> Iterator[Fits]:
    """A linear SVM on Nyström features, with its weights put back on the landmarks."""
    to_features = projection(values[landmarks])
    features = values[: len(signs)] @ to_features.astype(values.dtype)
    for fits in _linear(features, signs, C, importance):
        yield fits._replace(weights=to_features @ fits.weights)


def _linear(
    features: np.ndarray, signs: np.ndarray, C: Sequence[float], importance: Any
) -> Iterator[Fits]:
    low, high = np.where(signs > 0, 1, -np.inf), np.where(signs < 0, -1, np.inf)
    return linear_path(features, low, high, C, importance)
