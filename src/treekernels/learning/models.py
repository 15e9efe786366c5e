"""Trained models: plain arrays that predict, and their stored form."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from treekernels.learning.parts import Parts
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.store import Format

FORMAT = Format("model", 1)
BATCH = 1024  # rows whose kernel values are held at once


@dataclass(frozen=True)
class Classifier:
    """One SVM for each class against the rest. The highest decision value wins."""

    classes: np.ndarray
    support: np.ndarray  # indices of training rows
    weights: np.ndarray  # (support, classes)
    intercepts: np.ndarray

    def predict(self, kernel: np.ndarray) -> np.ndarray:
        """`kernel` has shape (new rows, training rows)."""
        sums = [rows[:, self.support] @ self.weights for rows in _batches(kernel)]
        return self.classes[(np.concatenate(sums) + self.intercepts).argmax(axis=1)]


@dataclass(frozen=True)
class Regressor:
    """An SVR on standardised features, with an RBF kernel or, if gamma is 0, a linear one."""

    mean: np.ndarray
    scale: np.ndarray
    gamma: np.ndarray
    support_vectors: np.ndarray
    weights: np.ndarray
    intercept: np.ndarray

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.decide(features)

    def decide(self, features: np.ndarray) -> np.ndarray:
        sums = [self.kernel(rows) @ self.weights for rows in _batches(features)]
        return np.concatenate(sums) + self.intercept

    def kernel(self, features: np.ndarray) -> np.ndarray:
        """Of shape (rows, support vectors)."""
        from scipy.spatial.distance import cdist

        x = (features - self.mean) / self.scale
        if self.gamma:
            return np.exp(-self.gamma * cdist(x, self.support_vectors, "sqeuclidean"))
        return x @ self.support_vectors.T


@dataclass(frozen=True)
class FeatureClassifier(Regressor):
    """An SVM on those features for each class against the rest: `weights` has a column for each."""

    classes: np.ndarray

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.classes[self.decide(features).argmax(axis=1)]


@dataclass(frozen=True)
class Blend:
    """An SVM, or without classes an SVR, on a weighted sum of kernels.

    The sum has each matrix times its share, and an RBF kernel on any standardised features.
    """

    mean: np.ndarray
    scale: np.ndarray
    gamma: np.ndarray
    shares: np.ndarray
    support: np.ndarray  # indices of training rows
    weights: np.ndarray
    intercepts: np.ndarray
    classes: np.ndarray

    def predict(self, parts: Parts, rows: np.ndarray) -> np.ndarray:
        sums = [self.kernel(parts, batch) @ self.weights for batch in _batches(rows)]
        decisions = np.concatenate(sums) + self.intercepts
        return self.classes[decisions.argmax(axis=1)] if len(self.classes) else decisions

    def kernel(self, parts: Parts, rows: np.ndarray) -> np.ndarray:
        """Of shape (rows, support)."""
        total, top = np.zeros((len(rows), len(self.support)), np.float32), 0
        points = (parts.features[self.support] - self.mean) / self.scale
        rbf = Regressor(self.mean, self.scale, self.gamma, points, self.weights, self.intercepts)
        for batch in _batches(rows):
            band, top = total[top : top + len(batch)], top + len(batch)
            if len(self.mean):
                band += rbf.kernel(parts.features[batch])
            for share, matrix in zip(self.shares.tolist(), parts.matrices.values(), strict=True):
                band += share and share * matrix[batch].take(self.support, axis=1)
        return total


@dataclass(frozen=True)
class Unsupervised:
    """The kernel value of a pair is its score."""

    def predict(self, features: np.ndarray) -> np.ndarray:
        return features[:, 0]


def _batches(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, len(rows) // BATCH + 1)


Model = Classifier | Regressor | Blend | Unsupervised
_TYPES: dict[str, type[Model]] = {
    "svm": Classifier,
    "svr": Regressor,
    "pair_svm": FeatureClassifier,
    "blend": Blend,
    "unsupervised": Unsupervised,
}


def taken_apart(model: Model) -> tuple[str, dict[str, np.ndarray]]:
    [learner] = (name for name, kind in _TYPES.items() if type(model) is kind)
    return learner, {field.name: getattr(model, field.name) for field in fields(model)}


def put_together(learner: str, arrays: dict[str, np.ndarray]) -> Model:
    return _TYPES[learner](**arrays)


def save_model(path: StrPath, model: Model, info: dict[str, Any]) -> None:
    learner, arrays = taken_apart(model)
    FORMAT.save(path, {"learner": learner, **info}, **arrays)


def load_model(path: StrPath) -> tuple[Model, dict[str, Any]]:
    info, arrays = FORMAT.load(path)
    try:
        return put_together(info["learner"], arrays), info
    except (KeyError, TypeError):
        raise InputError(f"{path}: the model is damaged") from None
