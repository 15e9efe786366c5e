"""Withholding the answer on a row that is unfamiliar or doubtful, without examples of either.

A row's familiarity to a class is the value of a ridge regression that is 1 on that class's rows,
and has no intercept, so it falls to 0 away from them. Like a decision value, it is linear in the
model's columns, be they training rows or features.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from treekernels.data.groups import rows_by_key
from treekernels.learning.calibration import finite
from treekernels.learning.intervals import Score
from treekernels.learning.validation import GroundTruth
from treekernels.learning.weights import Values
from treekernels.utils.errors import InputError
from treekernels.utils.vectors import draw_rows, gram_of

UNFAMILIAR, DOUBTFUL = "unfamiliar", "doubtful"
ALPHA = 0.06  # times a row's mean kernel value with itself
LEAST_SPREAD = 0.05  # of the mean; texts from a template have less, and get the rest as room
MOST_MEMBERS = 3000  # of a class, that its familiarity is fitted to
WORTH = 1, 0.4  # of a standard deviation of familiarity, and of one of the margin's root


@dataclass(frozen=True)
class Abstention:
    """Decides on which rows a classifier withholds its answer."""

    shares: Mapping[str, float]  # of the kernels that measure familiarity
    means: tuple[float, ...]  # of the held-out rows' familiarity and margin
    spreads: tuple[float, ...]
    threshold: float  # of trust
    weights: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))  # (columns, classes)

    def trust(self, values: Values, decisions: np.ndarray) -> np.ndarray:
        """Of shape (rows, 2): what familiarity and the margin add to the trust in each answer."""
        by_class = np.zeros_like(decisions)
        if self.shares:
            by_class += summed_or_joined(values, self.shares) @ self.weights
        return self._standard(by_class[range(len(decisions)), decisions.argmax(axis=1)], decisions)

    def reasons(self, trust: np.ndarray) -> np.ndarray:
        """Why each row's answer is withheld, or "" where it is given."""
        reasons = np.array([UNFAMILIAR, DOUBTFUL], object)[trust.argmin(axis=1)]
        return np.where(trust.sum(axis=1) < self.threshold, reasons, "")

    def _standard(self, familiarity: np.ndarray, decisions: np.ndarray) -> np.ndarray:
        return (_signs(familiarity, decisions) - self.means) / self.spreads * WORTH


def summed_or_joined(values: Values, shares: Mapping[str, float]) -> Any:
    """The weighted sum of the named kernels: as a matrix, or as vectors if they have those."""
    if shares.keys().isdisjoint(values.vectors):
        return sum(share * values.matrices[name] for name, share in shares.items())
    from scipy.sparse import hstack, issparse

    each = [share**0.5 * values.vectors[name] for name, share in shares.items()]
    return hstack(each, "csr") if any(map(issparse, each)) else np.hstack(each)


def fit_abstention(
    share: float,
    shares: Mapping[str, float],
    matrix: np.ndarray,
    columns: np.ndarray | None,
    decisions: np.ndarray,
    truth: GroundTruth,
) -> tuple[Abstention, Score]:
    """Set the threshold so that it withholds `share` of the held-out rows, which have `decisions`.

    `matrix` is the training rows' weighted sum of kernels with the rows `columns`. Without
    `columns`, it has their vectors. Also returns the accuracy on the rows that are answered.
    """
    examples, said = truth.examples, decisions.argmax(axis=1)
    # The row of a class with one example is unfamiliar when held out, and so tells nothing.
    if not (rows := examples.testable).any():
        raise InputError("to abstain, a model needs several distinct examples or groups of a class")
    weights, familiarity = _familiarity(matrix, columns, said, truth)
    signs, evidence = _signs(familiarity, decisions)[rows], examples.evidence[rows]
    means = np.average(signs, axis=0, weights=evidence)
    seen = np.sqrt(np.average(np.square(signs - means), axis=0, weights=evidence))
    spreads = seen + (room := np.maximum(LEAST_SPREAD * abs(means) - seen, 0)) + 1e-9
    found = Abstention(shares, tuple(means.tolist()), tuple(spreads.tolist()), 0, weights)
    trust = found._standard(familiarity, decisions).sum(axis=1)
    threshold = _quantile(trust[rows], evidence, share) - float(WORTH @ (room / spreads))
    kept = examples.among(answered := np.flatnonzero(trust >= threshold))
    accuracy = kept.score(truth.classes[said[answered]], "accuracy")
    return replace(found, threshold=threshold), accuracy


def _quantile(values: np.ndarray, evidence: np.ndarray, share: float) -> float:
    """The value that a new row falls below so often. Among n rows, it has one of n + 1 ranks."""
    order = values.argsort()
    ranks = evidence[order].cumsum() / (evidence.sum() + 1)
    return float(np.interp(share, ranks, values[order]))


def _signs(familiarity: np.ndarray, decisions: np.ndarray) -> np.ndarray:
    """Put the margin over the second class beside it, whose root sets near-ties well apart."""
    second, first = np.sort(finite(decisions))[:, -2:].T
    return np.column_stack([familiarity, np.sqrt(first - second)])


def _familiarity(
    matrix: np.ndarray, columns: np.ndarray | None, said: np.ndarray, truth: GroundTruth
) -> tuple[np.ndarray, np.ndarray]:
    """Fit each class's weights, and give each row's held-out value for the class `said`."""
    weights, held_out = np.zeros((matrix.shape[1], len(truth.classes)), "f4"), np.zeros(len(said))
    kept = np.arange(len(truth.gold)) if columns is None else columns
    for at in rows_by_key(truth.class_index[kept].tolist()):
        at = at[draw_rows(len(at), MOST_MEMBERS, truth.seed)]
        members, label = kept[at], truth.class_index[kept[at[0]]]
        values = gram_of(matrix, matrix[members]) if columns is None else matrix[:, at]
        gram = values[members].astype(float)
        gram[np.diag_indices_from(gram)] += ALPHA * (abs(gram.diagonal()).mean() or 1)
        dual = (inverse := np.linalg.inv(gram)).sum(axis=1)
        if columns is None:
            weights[:, label] = dual @ matrix[members]
        else:
            weights[at, label] = dual
        rows = np.flatnonzero(said == label)
        held_out[rows] = values[rows] @ dual
        for together in (rows[own] for own in rows_by_key(truth.groups[rows].tolist())):
            gone = np.flatnonzero(truth.groups[members] == truth.groups[together[0]])
            lost = np.linalg.solve(inverse[np.ix_(gone, gone)], dual[gone]) @ inverse[gone]
            held_out[together] -= values[together] @ lost
    return weights, held_out
