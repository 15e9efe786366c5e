"""What learners take and give: kernel values, and the fitted weights that predict from them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from treekernels.data.datasets import gold_array
from treekernels.utils.vectors import side_by_side, stacked

BATCH = 1024  # rows whose kernel values are held at once


class Values(NamedTuple):
    """A model's kernels on some rows. Training rows come first, as rows and as columns."""

    features: np.ndarray  # (rows, features): what the kernels give for each pair of texts
    column_features: np.ndarray
    matrices: dict[str, np.ndarray]  # (rows, columns), by kernel
    landmarks: np.ndarray | None = None  # the training rows that are columns, if not all are
    vectors: dict[str, Any] = {}  # dense or sparse, of the kernels that have no matrix

    def between(self, rows: np.ndarray, support: np.ndarray) -> Values:
        """Select the values of `rows` against the training rows `support`."""
        columns = support if self.landmarks is None else self.landmarks.searchsorted(support)
        return Values(
            self.features[rows],
            self.features[support] if self.features.size else self.features[:0],
            {name: matrix[rows].take(columns, axis=1) for name, matrix in self.matrices.items()},
            vectors={name: vectors[rows] for name, vectors in self.vectors.items()},
        )

    def of(self, rows: np.ndarray, names: Collection[str]) -> Values:
        """Select some rows of the named kernels."""
        matrices, vectors = (
            {name: own[rows] for name, own in each.items() if name in names}
            for each in (self.matrices, self.vectors)
        )
        return self._replace(features=self.features[rows], matrices=matrices, vectors=vectors)

    def among(self, rows: np.ndarray) -> Values:
        """Select the values of some training rows against each other."""
        return self.between(rows, rows)

    def bands(self, count: int) -> Iterator[Values]:
        """Yield the first `count` rows against themselves, in batches and without a copy."""
        for rows in (slice(batch[0], batch[-1] + 1) for batch in in_batches(np.arange(count))):
            matrices = {name: matrix[rows, :count] for name, matrix in self.matrices.items()}
            yield Values(self.features[rows], self.features[:count], matrices)

    def summed(self, shares: Mapping[str, float], count: int) -> np.ndarray:
        """Add the weighted matrices of the first `count` rows, against each other."""
        bands = (
            sum(share * self.matrices[name][rows, :count] for name, share in shares.items())
            for rows in in_batches(np.arange(count))
        )
        return stacked(map(np.asarray, bands), count)


class Summable(Protocol):
    """Kernel values that may be computed only when a learner asks: a sample, rows or a sum."""

    @property
    def landmarks(self) -> np.ndarray | None: ...
    def among(self, rows: np.ndarray) -> Values: ...
    def of(self, rows: np.ndarray, names: Collection[str]) -> Values: ...
    def summed(self, shares: Mapping[str, float], count: int) -> np.ndarray: ...


class Weights(ABC):
    """What a learner has learnt: a dataclass of arrays that turn kernel values into decisions."""

    @property
    def feature_count(self) -> int:
        """The number of features that a pair must have."""
        return len(getattr(self, "mean", ()))

    @property
    def columns(self) -> np.ndarray:
        """The columns of the matrices that have weight: the support vectors."""
        return getattr(self, "support", np.empty(0, int))

    @property
    def labels(self) -> np.ndarray:
        """The classes, of which a regressor has none."""
        return getattr(self, "classes", np.empty(0))

    @abstractmethod
    def decide(self, values: Values) -> np.ndarray:
        """Compute each row's score or decision values, from its values with `columns`."""

    def best(self, decisions: np.ndarray) -> np.ndarray:
        """Turn decision values into predictions."""
        return self.labels[decisions.argmax(axis=1)] if len(self.labels) else decisions

    def predict(self, values: Values, rows: np.ndarray) -> np.ndarray:
        """Predict the classes or scores of some rows, from values with all training rows."""
        decisions = [self.decide(values.between(batch, self.columns)) for batch in in_batches(rows)]
        return self.best(np.concatenate(decisions))


@dataclass(frozen=True)
class Classifier(Weights):
    """One SVM for each class against the rest. The highest decision value wins."""

    classes: np.ndarray
    support: np.ndarray
    weights: np.ndarray  # (support, classes)
    intercepts: np.ndarray

    def decide(self, values: Values) -> np.ndarray:
        return sum(values.matrices.values()) @ self.weights + self.intercepts


@dataclass(frozen=True)
class Regressor(Weights):
    """An SVR on standardised features, with an RBF kernel or, if gamma is 0, a linear one."""

    mean: np.ndarray
    scale: np.ndarray
    gamma: np.ndarray
    support_vectors: np.ndarray
    weights: np.ndarray
    intercept: np.ndarray

    def decide(self, values: Values) -> np.ndarray:
        points = (values.features - self.mean) / self.scale
        kernel = feature_kernel(points, self.support_vectors, float(self.gamma))
        return kernel @ self.weights + self.intercept


@dataclass(frozen=True)
class FeatureClassifier(Regressor):
    """One SVM on standardised features for each class, which has a column of `weights`."""

    classes: np.ndarray


@dataclass(frozen=True)
class WeightedSum(Weights):
    """A classifier or, without classes, a regressor on a weighted sum of kernels.

    The sum has each matrix times its share, and an RBF kernel on any standardised features.
    Kernels with vectors need no support: `linear` has a row for each of their dimensions. It holds
    their shares already, which follow the matrices' in `shares`.
    """

    mean: np.ndarray
    scale: np.ndarray
    gamma: np.ndarray
    shares: np.ndarray
    support: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray
    classes: np.ndarray
    linear: np.ndarray = field(default_factory=lambda: np.empty(0), kw_only=True)
    centre: np.ndarray = field(default_factory=lambda: np.empty(0), kw_only=True)  # the mean vector

    @classmethod
    def of(cls, classes: np.ndarray, **arrays: np.ndarray) -> WeightedSum:
        """Make a sum without features."""
        return cls(np.empty(0), np.empty(0), np.array(0.0), classes=classes, **arrays)

    def decide(self, values: Values) -> np.ndarray:
        of_vectors = side_by_side(values.vectors.values(), self.linear)
        return self.kernel(values) @ self.weights + of_vectors + self.intercepts

    def kernel(self, values: Values) -> np.ndarray:
        dtype = np.result_type(np.float32, *values.matrices.values())
        total = np.zeros((len(values.features), len(self.support)), dtype)
        if len(self.mean):
            x, y = ((each - self.mean) / self.scale for each in values[:2])
            total += feature_kernel(x, y, float(self.gamma))
        shares = self.shares[: len(self.shares) - len(values.vectors)].tolist()
        for share, matrix in zip(shares, values.matrices.values(), strict=True):
            total += share and share * matrix
        return total


@dataclass(frozen=True)
class MultiLabelSum(WeightedSum):
    """A weighted sum that gives a row each label whose decision value is above 0."""

    never_empty: np.ndarray  # whether a row without any such label gets its best one

    def best(self, decisions: np.ndarray) -> np.ndarray:
        given = decisions > 0
        given[np.arange(len(given)), decisions.argmax(axis=1)] |= self.never_empty
        return gold_array((tuple(self.classes[own].tolist()) for own in given), sets=True)


@dataclass(frozen=True)
class KernelValue(Weights):
    """A pair's score is its kernel value: a kernel's first feature, or the sum over kernels."""

    weights: np.ndarray  # of the first features

    def decide(self, values: Values) -> np.ndarray:
        return values.features[:, : len(self.weights)] @ self.weights.astype(values.features.dtype)

    @property
    def feature_count(self) -> int:
        return len(self.weights)


def feature_kernel(x: np.ndarray, y: np.ndarray, gamma: float) -> np.ndarray:
    """Compute the RBF kernel or, if gamma is 0, the linear one."""
    from scipy.spatial.distance import cdist

    return np.exp(-gamma * cdist(x, y, "sqeuclidean")) if gamma else x @ y.T


def standardised(features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scale features to mean 0 and variance 1. Also return their former mean and scale."""
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(features)
    return scaler.transform(features), scaler.mean_, scaler.scale_


def in_batches(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, len(rows) // BATCH + 1)
