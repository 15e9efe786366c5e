"""The estimators on pairs of texts. A pair's features are its two texts' kernel values."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, clone

from treekernels import defaults
from treekernels.estimators import arguments
from treekernels.estimators.base import PARSER, Classifying, Learner
from treekernels.estimators.fitted import Fitted, example_keys, text_of
from treekernels.kernels import bag_of_words
from treekernels.kernels.algebra import Kernel
from treekernels.learning.classification import train_feature_classifier
from treekernels.learning.regression import train_regressor
from treekernels.parsing.settings import Parser
from treekernels.pipeline.model_names import kernel_names
from treekernels.trees.sources import Source
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError

Kernels = Sequence[Kernel | tuple[Kernel, str]] | None
Candidates = float | Sequence[float]
Texts = list[str] | None


class _OnPairs(Learner):
    kernels: Kernels
    parser: Parser
    collapsed: bool

    # With so few features, a few hundred landmarks are as good as all rows, and much faster.
    _MOST_EXACT_ROWS, _AUTO_LANDMARKS = 1_000, 300

    def _learn(
        self, items: list[Any], texts: Texts, gold: np.ndarray, train: Any, **grid: list[float]
    ) -> Fitted:
        search = self._search() | grid | {"landmarks": self._landmark_count(len(gold))}
        kernels = self._comparing(items[0])
        fitted, found, forests = Fitted.start(items, kernels, self.parser, self.collapsed)
        arguments.warn_of_unknown_words(kernels, forests)
        texts = texts or list(map(text_of, items, found))
        keys = example_keys(texts, items, 2)
        features = _features(fitted, found, forests)
        fitted.learner, fitted.record = train(features, gold, keys, **search)
        return fitted

    def _comparing(self, example: Any) -> list[defaults.Comparing]:
        if self.kernels is None:
            names = kernel_names(example, pairs=True)
            return defaults.named_kernels(names, self.parser.language)
        if not isinstance(self.kernels, list | tuple):
            raise TypeError(f"kernels must be a list, such as [PTK()], not {self.kernels!r}")
        listed = (each if isinstance(each, tuple) else (each, None) for each in self.kernels)
        return [arguments.comparing(kernel, form, ("grct", "cgrct")) for kernel, form in listed]

    def _decisions(self, X: Any) -> np.ndarray:
        fitted = self._trained
        if not (items := arguments.pairs_of(X)):
            return np.empty((0, *fitted.learner.weights.shape[1:]))
        return fitted.learner.decide(_features(fitted, *fitted.read(items)))

    def _baseline(self, X: Any, y: Any, texts: Texts = None) -> float:
        """The `cv_score_` of the same learner on bags of words alone, in the same folds."""
        return clone(self).set_params(kernels=[])._fit(X, y, texts).cv_score_


def _features(fitted: Fitted, found: list[Source], forests: list[list[Tree]]) -> np.ndarray:
    bags = bag_of_words.bag_vectors(forests[0] if fitted.given_trees and forests else found)
    columns = [bag_of_words.paired(bags)]
    for (kernel, _), trees in zip(fitted.kernels, forests, strict=True):
        columns.append(kernel.paired(trees[0::2], trees[1::2]))
    return np.column_stack(columns)


class PairRegressor(RegressorMixin, _OnPairs):
    """An SVR that scores pairs of strings, trees or parsed documents.

    kernels: each gives a feature, beside the bag of words. An entry is a kernel, or a kernel and
        a tree form; the form is else "cgrct" with a CSPTK, and "grct" without. None is a PTK and
        a CSPTK with dilation on the default space.
    C, epsilon, gamma: each a number, or several to choose from. A gamma of 0 is a linear kernel.
    landmarks: training rows for the SVR's own kernel. None is all, as is "auto" up to 1,000.

    The rest is as in TextClassifier. `cv_score_` is Pearson's r, and `score` gives R².
    """

    def __init__(
        self,
        kernels: Kernels = None,
        *,
        C: Candidates = (0.3, 1, 3, 10),
        epsilon: Candidates = (0.1, 0.3, 0.6),
        gamma: Candidates = (0, 0.1, 0.3, 1),
        folds: int = 5,
        landmarks: int | str | None = "auto",
        parser: Parser = PARSER,
        collapsed: bool = True,
        random_state: int = 0,
    ) -> None:
        self.kernels = kernels
        self.C = C
        self.epsilon = epsilon
        self.gamma = gamma
        self.folds = folds
        self.landmarks = landmarks
        self.parser = parser
        self.collapsed = collapsed
        self.random_state = random_state

    def _fit(self, X: Any, y: Any, texts: Texts = None) -> Self:
        items = arguments.pairs_of(X)
        scores = arguments.targets_of(y, len(items) // 2)
        if any(isinstance(score, str) for score in scores):
            raise InputError("y holds text, not scores")
        self._fitted = self._learn(
            items,
            texts,
            scores.astype(float),
            train_regressor,
            C=arguments.candidates("C", self.C),
            epsilon=arguments.candidates("epsilon", self.epsilon, zero=True),
            gamma=arguments.candidates("gamma", self.gamma, zero=True),
        )
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._decisions(X)

    @property
    def cv_score_(self) -> float:
        return float(self._trained.record["validated"])


class PairClassifier(ClassifierMixin, _OnPairs, Classifying):
    """An SVM with an RBF kernel on the features of PairRegressor, whose options it shares.

    The order of a pair's two texts makes no difference to them.
    """

    def __init__(
        self,
        kernels: Kernels = None,
        *,
        C: Candidates = (1, 3, 10, 30),
        gamma: Candidates = (0.1, 0.3, 1),
        folds: int = 5,
        landmarks: int | str | None = "auto",
        parser: Parser = PARSER,
        collapsed: bool = True,
        random_state: int = 0,
    ) -> None:
        self.kernels = kernels
        self.C = C
        self.gamma = gamma
        self.folds = folds
        self.landmarks = landmarks
        self.parser = parser
        self.collapsed = collapsed
        self.random_state = random_state

    def _fit(self, X: Any, y: Any, texts: Texts = None) -> Self:
        items = arguments.pairs_of(X)
        classes, labels = arguments.classes_of(y, len(items) // 2)
        grid = {name: arguments.candidates(name, getattr(self, name)) for name in ("C", "gamma")}
        self._fitted = self._learn(items, texts, labels, train_feature_classifier, **grid)
        self._fitted.classes = classes
        return self
