"""From held-out decision values to probabilities, and to a fair chance for rare classes."""

from typing import Any

import numpy as np

from treekernels.learning.scores import of_counts

USUAL_SHARPNESS = 5.0  # the centre of a wide prior, which decides where rows are few
STRENGTHS = np.linspace(0, 1.25, 101)
SMOOTHING = 3  # among those, so that one row's luck does not decide
MOST_ROWS = 20_000  # more would change nothing


def probabilities(decisions: np.ndarray, sharpness: float) -> np.ndarray:
    """The softmax. Its order is the decisions' own, so the likeliest class is the predicted."""
    powers = np.exp(sharpness * (decisions - decisions.max(axis=1, keepdims=True)))
    return powers / powers.sum(axis=1, keepdims=True)


def fit_sharpness(decisions: np.ndarray, targets: Any) -> float:
    """The inverse temperature under which the held-out rows' classes are most probable."""
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    decisions, own = _testable(decisions, targets)

    def loss(step: float) -> float:
        logs = log_softmax(USUAL_SHARPNESS * np.exp(step) * decisions, axis=1)
        return step**2 / 2 - logs[np.arange(len(own)), own].sum()

    step = minimize_scalar(loss, bounds=(-8, 8)).x if len(set(own)) > 1 else 0
    return float(USUAL_SHARPNESS * np.exp(step))


def rare_class_offsets(
    decisions: np.ndarray, targets: Any, metric: str, class_weights: Any = 1.0
) -> np.ndarray:
    """What to add to each class's decision value.

    A class's odds are multiplied by its rarity, to the power that gives the best score, or by its
    weight if that is more. Classes of equal size and weight get nothing.
    """
    from scipy.ndimage import gaussian_filter1d

    sizes, weighed = np.bincount(targets.own), np.log(class_weights / np.min(class_weights))
    # No held-out row could show what an offset does for a class with one example.
    rarity = np.log(sizes.max() / sizes) * (np.bincount(targets.own, targets.testable) > 0)
    if np.allclose(rarity + weighed, 0):
        return np.zeros(len(sizes))
    scale, (decisions, own) = 1 / fit_sharpness(decisions, targets), _testable(decisions, targets)

    def score(strength: float) -> float:
        predicted = (decisions + scale * strength * rarity).argmax(axis=1)
        counts = (
            np.bincount(x, minlength=len(sizes)) for x in (own[own == predicted], own, predicted)
        )
        return float(of_counts(metric, *counts))

    scores = gaussian_filter1d(list(map(score, STRENGTHS)), SMOOTHING) if len(own) else np.zeros(1)
    offsets = scale * np.maximum(STRENGTHS[scores.round(6).argmax()] * rarity, weighed)
    return offsets - offsets.mean()


def _testable(decisions: np.ndarray, targets: Any) -> tuple[np.ndarray, np.ndarray]:
    """An SVM gives an infinite value to a class that its fold lacks."""
    rows = np.flatnonzero(targets.testable)
    rows = rows[:: len(rows) // MOST_ROWS + 1]
    return np.nan_to_num(decisions[rows], posinf=3, neginf=-3), targets.own[rows]
