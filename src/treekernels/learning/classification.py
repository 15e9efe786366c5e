"""SVMs. Each takes the settings that do best in cross-validation, the first on a tie."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from treekernels.learning.calibration import rare_class_offsets
from treekernels.learning.linear import Fits, LinearLearner, beyond_margins
from treekernels.learning.validation import FitRecord, GroundTruth, Trial, choose, trial_count
from treekernels.learning.weights import (
    Classifier,
    FeatureClassifier,
    Values,
    WeightedSum,
    feature_kernel,
    standardised,
)

Solver = Callable[[Sequence[float], np.ndarray], Iterator[Fits]]  # of C and the rows' importance


def train_svm(values: Values, truth: GroundTruth, **grid: Any) -> tuple[Any, FitRecord]:
    """Fit an SVM to the sum of the kernels. It is a linear one on landmarks, and on vectors."""
    return choose(_trials(values, truth, **grid), truth, trial_count(grid))


def train_pair_svm(
    values: Values, truth: GroundTruth, *, C: Sequence[float], gamma: Sequence[float]
) -> tuple[FeatureClassifier, FitRecord]:
    """Fit an SVM with an RBF kernel to the pairs' standardised features."""
    points, mean, scale = standardised(values.features[: len(truth.gold)])
    columns = points if values.landmarks is None else points[values.landmarks]

    def trials() -> Iterator[Trial]:
        for width in gamma:
            matrices = {"rbf": feature_kernel(points, columns, width)}
            for trial in _trials(values._replace(matrices=matrices), truth, C=C):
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


def _exact_solver(values: Values, truth: GroundTruth) -> Solver:
    """Make a solver that gives what the linear one does: all rows' fit, and held-out decisions."""
    from treekernels.learning.smo import svm_path  # it imports numba

    (matrix, *others), rows, count = values.matrices.values(), len(truth.gold), len(truth.classes)
    if others:
        matrix = values.summed(dict.fromkeys(values.matrices, 1), rows)

    def path(C: Sequence[float], importance: np.ndarray) -> Iterator[Fits]:
        for fits in svm_path(matrix, one_against_rest(truth), C, importance):
            held_out = fits.decisions.reshape(rows, -1, count)[range(rows), truth.fold]
            yield Fits(fits.weights[:, -count:], fits.intercepts[-count:], held_out, fits.capped)

    return path


def _trials(
    values: Values, truth: GroundTruth, *, C: Sequence[float], class_weight: Sequence[float] = ()
) -> Iterator[Trial]:
    """Cross-validate an SVM for each C and class weight.

    A `class_weight` of p multiplies a row's C by its class's rarity to the power p.
    """
    classes, own, sizes = truth.classes, truth.class_index, np.bincount(truth.class_index)
    costs, columns, unset = sorted(set(C)), np.arange(len(own)), np.empty(0)
    if values.landmarks is None and not values.vectors:
        solver, centre = _exact_solver(values, truth), unset
    else:
        linear = LinearLearner(values, dict.fromkeys(values.matrices | values.vectors, 1), truth)
        solver = partial(linear.path, *beyond_margins(truth.one_hot, -1))
        columns, centre = linear.support, linear.centre
    for power in sorted(class_weight) or [0]:
        path = solver(costs, (sizes.mean() / sizes)[own] ** power * truth.importance)
        for cost, fits in zip(costs, path, strict=True):
            held_out = fits.decisions
            if len(classes) == 2:  # one problem and its mirror image, which rounding has set apart
                fits = fits._replace(decisions=held_out[:0]).adding_up_to(0)  # some may be infinite
            weights, intercepts, *_, of_vectors = fits
            if truth.metric and truth.metric != "accuracy":
                offsets = rare_class_offsets(held_out, truth, truth.metric)
                held_out, intercepts = held_out + offsets, intercepts + offsets
            support = weights.any(axis=1)
            svm: Any = Classifier(classes, columns[support], weights[support], intercepts)
            if values.vectors:
                svm = WeightedSum.of(
                    **vars(svm), shares=np.ones(1), linear=of_vectors, centre=centre
                )
            yield Trial(
                {"C": cost} | ({"class_weight": power} if class_weight else {}),
                classes[held_out.argmax(axis=1)],
                fits.capped,
                svm,
                held_out,
            )
