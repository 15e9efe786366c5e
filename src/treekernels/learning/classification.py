"""SVMs. Each takes the settings that do best in cross-validation, the first on a tie."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from treekernels.learning.calibration import rare_class_offsets
from treekernels.learning.linear import Fits, landmark_solver, linear_path
from treekernels.learning.validation import Record, Targets, Trial, choose, trial_count
from treekernels.learning.weights import (
    Classifier,
    FeatureClassifier,
    Values,
    feature_kernel,
    standardised,
)

Solver = Callable[[np.ndarray, Sequence[float], Any], Iterator[Fits]]  # signs, C, rows' importance


def train_svm(values: Values, targets: Targets, **grid: Any) -> tuple[Classifier, Record]:
    """On the sum of the matrices, whose columns are all training rows or the landmarks."""
    matrix, *others = values.matrices.values()
    if others:
        matrix = values.summed(dict.fromkeys(values.matrices, 1), len(targets.gold))
    trials = _trials(*_kernel_solver(matrix, values, targets), targets, **grid)
    return choose(trials, targets, trial_count(grid))


def train_linear_svm(values: Values, targets: Targets, **grid: Any) -> tuple[Classifier, Record]:
    """On one kernel's vectors. The support is their dimensions."""
    [vectors] = values.matrices.values()
    solver = _with_margins(partial(linear_path, vectors[: len(targets.gold)]))
    trials = _trials(solver, np.arange(vectors.shape[1]), targets, **grid)
    return choose(trials, targets, trial_count(grid))


def train_pair_svm(
    values: Values, targets: Targets, *, C: Sequence[float], gamma: Sequence[float]
) -> tuple[FeatureClassifier, Record]:
    """On an RBF kernel of the pairs' standardised features."""
    points, mean, scale = standardised(values.features[: len(targets.gold)])
    columns = points if values.landmarks is None else points[values.landmarks]

    def trials() -> Iterator[Trial]:
        for width in gamma:
            matrix = feature_kernel(points, columns, width)
            for trial in _trials(*_kernel_solver(matrix, values, targets), targets, C=C):
                svm, settings = trial.weights, trial.settings | {"gamma": width}
                arrays = points[svm.support], svm.weights, svm.intercepts, svm.classes
                weights = FeatureClassifier(mean, scale, np.array(width), *arrays)
                yield trial._replace(settings=settings, weights=weights)

    return choose(trials(), targets, trial_count({"C": C, "gamma": gamma}))


def one_against_rest(targets: Targets) -> np.ndarray:
    """The signs of each class against the rest, without each fold and then with all rows."""
    labels, fold = targets.gold, targets.fold
    used = fold[:, None] != np.arange(fold.max() + 2)
    signs = np.where(labels[:, None] == np.unique(labels), 1, -1).astype(np.int8)
    return (used[:, :, None] * signs[:, None]).reshape(len(labels), -1)


def _kernel_solver(
    matrix: np.ndarray, values: Values, targets: Targets
) -> tuple[Solver, np.ndarray]:
    """Also return the training row of each of its weights."""
    rows = len(targets.gold)
    if values.landmarks is not None:
        return _with_margins(landmark_solver(matrix[:rows], values.landmarks)), values.landmarks

    from treekernels.learning.smo import svm_path  # it imports numba

    return partial(svm_path, matrix), np.arange(rows)


def _with_margins(path: Callable[..., Iterator[Fits]]) -> Solver:
    """A linear solver wants each row's value in an interval: here, beyond its margin."""
    return lambda signs, *costs: path(
        np.where(signs > 0, 1, -np.inf), np.where(signs < 0, -1, np.inf), *costs
    )


def _trials(
    solver: Solver,
    columns: np.ndarray,
    targets: Targets,
    *,
    C: Sequence[float],
    class_weight: Sequence[float] = (),
) -> Iterator[Trial]:
    """A `class_weight` of p multiplies a row's C by its class's rarity to the power p."""
    classes, own, sizes = np.unique(targets.gold, return_inverse=True, return_counts=True)
    signs, costs, count = one_against_rest(targets), sorted(set(C)), len(classes)
    for power in sorted(class_weight) or [0]:
        path = solver(signs, costs, (sizes.mean() / sizes)[own] ** power * targets.importance)
        for cost, fits in zip(costs, path, strict=True):
            held_out = fits.decisions.reshape(len(own), -1, count)[range(len(own)), targets.fold]
            weights, intercepts = fits.weights[:, -count:], fits.intercepts[-count:]
            if count == 2:  # one problem and its mirror image, which rounding has set apart
                weights, intercepts = ((a - a[..., ::-1]) / 2 for a in (weights, intercepts))
            if targets.metric and targets.metric != "accuracy":
                offsets = rare_class_offsets(held_out, targets, targets.metric)
                held_out, intercepts = held_out + offsets, intercepts + offsets
            support = weights.any(axis=1)
            yield Trial(
                {"C": cost} | ({"class_weight": power} if class_weight else {}),
                classes[held_out.argmax(axis=1)],
                fits.capped,
                Classifier(classes, columns[support], weights[support], intercepts),
                held_out,
            )
