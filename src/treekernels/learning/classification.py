"""SVMs. Each takes the settings that do best in cross-validation, the first on a tie."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from treekernels.learning.calibration import rare_class_offsets
from treekernels.learning.linear import Fits, landmark_solver, linear_path
from treekernels.learning.validation import FitRecord, GroundTruth, Trial, choose, trial_count
from treekernels.learning.weights import (
    Classifier,
    FeatureClassifier,
    Values,
    feature_kernel,
    standardised,
)

Solver = Callable[[np.ndarray, Sequence[float], Any], Iterator[Fits]]  # signs, C, rows' importance


def train_svm(values: Values, truth: GroundTruth, **grid: Any) -> tuple[Classifier, FitRecord]:
    """Fit an SVM to the sum of the matrices, whose columns are all rows or the landmarks."""
    matrix, *others = values.matrices.values()
    if others:
        matrix = values.summed(dict.fromkeys(values.matrices, 1), len(truth.gold))
    trials = _trials(*_kernel_solver(matrix, values, truth), truth, **grid)
    return choose(trials, truth, trial_count(grid))


def train_linear_svm(
    values: Values, truth: GroundTruth, **grid: Any
) -> tuple[Classifier, FitRecord]:
    """Fit a linear SVM to one kernel's vectors. Its support is their dimensions."""
    [vectors] = values.matrices.values()
    solver = _with_margins(partial(linear_path, vectors[: len(truth.gold)]))
    trials = _trials(solver, np.arange(vectors.shape[1]), truth, **grid)
    return choose(trials, truth, trial_count(grid))


def train_pair_svm(
    values: Values, truth: GroundTruth, *, C: Sequence[float], gamma: Sequence[float]
) -> tuple[FeatureClassifier, FitRecord]:
    """Fit an SVM with an RBF kernel to the pairs' standardised features."""
    points, mean, scale = standardised(values.features[: len(truth.gold)])
    columns = points if values.landmarks is None else points[values.landmarks]

    def trials() -> Iterator[Trial]:
        for width in gamma:
            matrix = feature_kernel(points, columns, width)
            for trial in _trials(*_kernel_solver(matrix, values, truth), truth, C=C):
                svm, settings = trial.weights, trial.settings | {"gamma": width}
                arrays = points[svm.support], svm.weights, svm.intercepts, svm.classes
                weights = FeatureClassifier(mean, scale, np.array(width), *arrays)
                yield trial._replace(settings=settings, weights=weights)

    return choose(trials(), truth, trial_count({"C": C, "gamma": gamma}))


def one_against_rest(truth: GroundTruth) -> np.ndarray:
    """Make a column of signs for each class against the rest, for each fold and then all rows.

    A row that a column leaves out has 0.
    """
    labels, fold = truth.gold, truth.fold
    used = fold[:, None] != np.arange(fold.max() + 2)
    signs = np.where(labels[:, None] == np.unique(labels), 1, -1).astype(np.int8)
    return (used[:, :, None] * signs[:, None]).reshape(len(labels), -1)


def _kernel_solver(
    matrix: np.ndarray, values: Values, truth: GroundTruth
) -> tuple[Solver, np.ndarray]:
    """Pick the exact or the Nyström solver, and list the training row of each of its weights."""
    rows = len(truth.gold)
    if values.landmarks is not None:
        return _with_margins(landmark_solver(matrix[:rows], values.landmarks)), values.landmarks

    from treekernels.learning.smo import svm_path  # it imports numba

    return partial(svm_path, matrix), np.arange(rows)


def _with_margins(path: Callable[..., Iterator[Fits]]) -> Solver:
    """Adapt a linear solver to signs, by asking each row to lie beyond its margin."""
    return lambda signs, *costs: path(
        np.where(signs > 0, 1, -np.inf), np.where(signs < 0, -1, np.inf), *costs
    )


def _trials(
    solver: Solver,
    columns: np.ndarray,
    truth: GroundTruth,
    *,
    C: Sequence[float],
    class_weight: Sequence[float] = (),
) -> Iterator[Trial]:
    """Cross-validate an SVM for each C and class weight.

    A `class_weight` of p multiplies a row's C by its class's rarity to the power p.
    """
    classes, own, sizes = truth.classes, truth.class_index, np.bincount(truth.class_index)
    signs, costs, count = one_against_rest(truth), sorted(set(C)), len(classes)
    for power in sorted(class_weight) or [0]:
        path = solver(signs, costs, (sizes.mean() / sizes)[own] ** power * truth.importance)
        for cost, fits in zip(costs, path, strict=True):
            held_out = fits.decisions.reshape(len(own), -1, count)[range(len(own)), truth.fold]
            weights, intercepts = fits.weights[:, -count:], fits.intercepts[-count:]
            if count == 2:  # one problem and its mirror image, which rounding has set apart
                weights, intercepts = ((a - a[..., ::-1]) / 2 for a in (weights, intercepts))
            if truth.metric and truth.metric != "accuracy":
                offsets = rare_class_offsets(held_out, truth, truth.metric)
                held_out, intercepts = held_out + offsets, intercepts + offsets
            support = weights.any(axis=1)
            yield Trial(
                {"C": cost} | ({"class_weight": power} if class_weight else {}),
                classes[held_out.argmax(axis=1)],
                fits.capped,
                Classifier(classes, columns[support], weights[support], intercepts),
                held_out,
            )
