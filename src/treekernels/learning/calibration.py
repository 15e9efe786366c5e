"""From held-out decision values to probabilities, intervals and thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from treekernels.learning.metrics import metric_of_counts
from treekernels.utils.vectors import draw_rows

SLOPE_SPREAD = 0.3  # of the prior on the power of its rarity that scales a class's values
ABOUT_EQUAL = 1.25  # the ratio up to which classes count as equal in size or weight
STRENGTHS = np.linspace(0, 1.25, 101)  # candidate powers of a class's rarity
SMOOTHING = 3  # over neighbouring candidates, so that one row's luck does not decide
MOST_ROWS = 20_000  # more would change nothing
COVERED = 0.9  # by a score's interval
THRESHOLDS = np.linspace(0.1, 0.6, 101)  # candidates, for sets of labels


@dataclass(frozen=True)
class Softmax:
    """Turns decision values into class probabilities.

    Without `scales` and `biases`, which are for classes of unequal size, it keeps their order.
    """

    inverse_temperature: float = 5.0  # the centre of a wide prior, which decides where rows are few
    scales: Sequence[float] = ()
    biases: Sequence[float] = ()

    def __call__(self, decisions: np.ndarray) -> np.ndarray:
        odds = self.inverse_temperature * _centred(decisions)
        if self.scales:
            odds = odds * self.scales + self.biases
        powers = np.exp(odds - odds.max(axis=1, keepdims=True))
        return powers / powers.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Sigmoid:
    """Platt scaling: the probability of a yes, for each decision on its own."""

    slope: float
    offset: float

    def __call__(self, decisions: np.ndarray) -> np.ndarray:
        return (1 + np.tanh((self.slope * decisions + self.offset) / 2)) / 2


@dataclass(frozen=True)
class Interval:
    """Turns each predicted score into a low and a high one."""

    margin: float

    def __call__(self, decisions: np.ndarray) -> np.ndarray:
        return decisions[:, None] + self.margin * np.array([-1, 1])


Calibration = Softmax | Sigmoid | Interval


def fit_softmax(decisions: np.ndarray, truth: Any, by_class: bool = True) -> Softmax:
    """Find the softmax under which the held-out rows' classes are most probable.

    With `by_class`, a class's scale follows its rarity, and its bias its rarity and its weight.
    That undoes what the decision rule does for rare classes, with three more numbers for any
    number of classes, where one for each class would follow the luck of its few rows.
    """
    from scipy.optimize import minimize

    decisions, own, evidence = _testable(decisions, truth)
    if len(set(own)) < 2:
        return Softmax()
    sizes = np.bincount(truth.class_index, truth.evidence)
    traits = _centred(np.log([sizes, truth.class_weights]))
    traits *= by_class & (np.ptp(traits, axis=1, keepdims=True) > np.log(ABOUT_EQUAL))
    values, rows = _centred(decisions), np.arange(len(own))

    def softmax(steps: np.ndarray) -> Softmax:
        inverse = float(Softmax.inverse_temperature * np.exp(steps[0]))
        each = np.exp(SLOPE_SPREAD * steps[1] * traits[0]), steps[2:] @ traits
        return Softmax(inverse, *(tuple(own.tolist()) for own in each if traits.any()))

    def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
        misses = (tried := softmax(steps))(values)
        surprise = -evidence @ np.log(misses[rows, own] + 1e-300)
        misses[rows, own] -= 1
        slopes = evidence @ (misses * values) * tried.inverse_temperature * (tried.scales or 1)
        gradient = slopes.sum(), SLOPE_SPREAD * slopes @ traits[0], *traits @ (evidence @ misses)
        return surprise + steps @ steps / 2, gradient + steps

    return softmax(minimize(loss, np.zeros(4), jac=True, bounds=[(-8, 8)] * 4, tol=1e-12).x)


def fit_sigmoid(decisions: np.ndarray, yes: np.ndarray) -> Sigmoid:
    """Fit Platt's slope and offset. The slope is not negative, so that the order stays."""
    from scipy.optimize import minimize

    mean, spread = decisions.mean(), decisions.std() or 1
    x, positives = (decisions.ravel() - mean) / spread, yes.sum()
    # As if each side had one more row of either kind, so that few rows give no certainty.
    wanted = np.where(yes.ravel(), 1 - 1 / (positives + 2), 1 / (yes.size - positives + 2))

    def loss(sigmoid: Any) -> tuple[float, list[float]]:
        odds, misses = sigmoid[0] * x + sigmoid[1], Sigmoid(*sigmoid)(x) - wanted
        return (np.logaddexp(0, odds) - wanted * odds).sum(), [misses @ x, misses.sum()]

    slope, offset = minimize(loss, [1, 0], jac=True, bounds=[(0, None), (None, None)]).x
    return Sigmoid(float(slope / spread), float(offset - slope * mean / spread))


def fit_interval(errors: np.ndarray) -> Interval:
    """Find the narrowest interval that covers the share COVERED of these held-out errors."""
    return Interval(float(np.quantile(abs(errors), COVERED, method="higher")))


def label_threshold(decisions: np.ndarray, yes: np.ndarray) -> float:
    """Find the decision value above which giving a label has the best micro-F1."""
    from scipy.ndimage import gaussian_filter1d

    def given(values: np.ndarray) -> np.ndarray:
        return values.size - np.sort(values, axis=None).searchsorted(THRESHOLDS)

    scores = given(decisions[yes]) / (given(decisions) + yes.sum())
    smooth = gaussian_filter1d(scores, SMOOTHING).round(6)
    return float(THRESHOLDS[len(smooth) - 1 - smooth[::-1].argmax()])


def rare_class_offsets(
    decisions: np.ndarray, truth: Any, metric: str, class_weights: Any = 1.0
) -> np.ndarray:
    """Compute what to add to each class's decision value, so that rare classes are predicted.

    A class's odds are multiplied by its rarity, to the power that gives the best score, or by its
    weight if that is more. Classes of equal size and weight get nothing.
    """
    from scipy.ndimage import gaussian_filter1d

    sizes = np.bincount(truth.class_index, truth.evidence)
    weighed = np.log(class_weights / np.min(class_weights))
    # No held-out row could show what an offset does for a class with one example.
    rarity = np.log(sizes.max() / sizes) * (np.bincount(truth.class_index, truth.testable) > 0)
    if np.allclose(rarity + weighed, 0):
        return np.zeros(len(sizes))
    scale = 1 / fit_softmax(decisions, truth, by_class=False).inverse_temperature
    decisions, own, evidence = _testable(decisions, truth)

    def score(strength: float) -> float:
        predicted = (decisions + scale * strength * rarity).argmax(axis=1)
        each = (own, evidence * (own == predicted)), (own, evidence), (predicted, evidence)
        counts = (np.bincount(keys, weights, len(sizes)) for keys, weights in each)
        return float(metric_of_counts(metric, truth.classes, *counts))

    scores = gaussian_filter1d(list(map(score, STRENGTHS)), SMOOTHING) if len(own) else np.zeros(1)
    offsets = scale * np.maximum(STRENGTHS[scores.round(6).argmax()] * rarity, weighed)
    return offsets - offsets.mean()


def finite(decisions: np.ndarray) -> np.ndarray:
    """Replace the infinite decision values that an SVM gives a class which its fold lacks."""
    return np.nan_to_num(decisions, posinf=3, neginf=-3)


def _centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean(axis=1, keepdims=True, dtype=float)


def _testable(decisions: np.ndarray, truth: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The decisions, classes and evidence of rows whose class was known when they were held out."""
    rows = np.flatnonzero(truth.testable)
    rows = rows[draw_rows(len(rows), MOST_ROWS, truth.seed)]
    return finite(decisions[rows]), truth.class_index[rows], truth.evidence[rows]
