"""The estimators on single texts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, TransformerMixin

from treekernels import defaults
from treekernels.data.landmarks import choose_landmarks
from treekernels.estimators import arguments
from treekernels.estimators.base import PARSER, Classifying
from treekernels.estimators.explanation import Explanation, explain
from treekernels.estimators.fitted import Example, Fitted, example_keys, text_of
from treekernels.estimators.parameters import Estimator
from treekernels.kernels.algebra import Kernel
from treekernels.kernels.bag_of_words import bag_vectors, bands
from treekernels.kernels.engine.matrices import stacked
from treekernels.learning.classification import train_classifier
from treekernels.learning.models import Classifier
from treekernels.parsing.settings import Parser, sources
from treekernels.pipeline.model_names import FOR_FORM, kernel_names
from treekernels.trees.forms import tree_of
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.threads import batches


class TreeMaker(TransformerMixin, Estimator):
    """Turns strings or parsed documents into trees of one form. It has nothing to learn."""

    def __init__(
        self, form: str = "clct", *, parser: Parser = PARSER, collapsed: bool = True
    ) -> None:
        self.form = form
        self.parser = parser
        self.collapsed = collapsed

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> list[Tree]:
        found = sources(arguments.texts_of(X), self.parser)
        return [tree_of(source, self.form, self.collapsed) for source in found]

    def __sklearn_is_fitted__(self) -> bool:
        return True


class TextClassifier(ClassifierMixin, Classifying):
    """An SVM on a tree kernel, for strings, trees or parsed documents.

    kernel: None is CSPTK on the default space, or what suits the trees if they are given.
    form: of the trees that texts become. None is "clct" with a CSPTK, and else "lct".
    C: a number, or several for cross-validation to choose from, in `folds` folds.
    landmarks: training rows to compare texts with. None is all, as is "auto" up to 15,000.
    collapsed: drop punctuation, and fold prepositions and conjunctions into relations.
    random_state: seeds the folds and the landmarks.

    After `fit` it has `classes_`, `best_params_`, and the cross-validated accuracy `cv_score_`.
    """

    _MOST_EXACT_ROWS, _AUTO_LANDMARKS = 15_000, 2_000  # that Gram matrix takes 1.8 GB

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        form: str | None = None,
        C: float | Sequence[float] = (1, 3, 10, 30),
        folds: int = 5,
        landmarks: int | str | None = "auto",
        parser: Parser = PARSER,
        collapsed: bool = True,
        random_state: int = 0,
    ) -> None:
        self.kernel = kernel
        self.form = form
        self.C = C
        self.folds = folds
        self.landmarks = landmarks
        self.parser = parser
        self.collapsed = collapsed
        self.random_state = random_state

    def _fit(self, X: Any, y: Any, texts: list[str] | None = None) -> Self:
        items = arguments.texts_of(X)
        classes, labels = arguments.classes_of(y, len(items))
        train = self._trainer(labels)
        kernels = [self._comparing(items[0])]
        fitted, found, [trees] = Fitted.start(items, kernels, self.parser, self.collapsed)
        texts = texts or list(map(text_of, items, found))
        arguments.warn_of_unknown_words(kernels, [trees])
        kernel = fitted.kernels[0][0]

        def values(landmarks: list[int] | None) -> np.ndarray:
            if landmarks is None:
                return kernel(trees)
            compare = kernel.against([trees[row] for row in landmarks])
            return stacked(map(compare, batches(trees, "Comparing")), len(trees), len(landmarks))

        svm, fitted.record = train(values, example_keys(texts, items, 1))
        fitted.learner, fitted.classes = replace(svm, support=np.arange(len(svm.support))), classes
        fitted.examples = [
            Example(texts[row], int(labels[row]), trees[row]) for row in svm.support.tolist()
        ]
        self._fitted = fitted
        return self

    def explain(self, text: Any, label: Any = None) -> Explanation:
        """Split the decision value of `label`, or else of the predicted class, into its parts."""
        [source], [[tree]] = self._trained.read([text])
        classes = self.classes_.tolist()
        if label is not None and label not in classes:
            raise InputError(f"no class is called {label!r}; there are {classes}")
        column = None if label is None else classes.index(label)
        return explain(self._trained, text_of(text, source), tree, column)

    def _baseline(self, X: Any, y: Any, texts: list[str] | None = None) -> float:
        """The `cv_score_` of the same SVM on bags of words, in the same folds."""
        found, _ = self._trained.read(items := arguments.texts_of(X))
        keys = example_keys(texts or list(map(text_of, items, found)), items, 1)
        bags = bag_vectors(found)

        def values(landmarks: list[int] | None) -> np.ndarray:
            columns = bags if landmarks is None else bags[landmarks]
            return stacked(bands(bags, columns), len(found), columns.shape[0])

        train = self._trainer(arguments.classes_of(y, len(found))[1])
        return train(values, keys)[1]["validated"] / 100

    def _comparing(self, example: Any) -> defaults.Comparing:
        if self.kernel is not None:
            return arguments.comparing(self.kernel, self.form, ("lct", "clct"))
        names = kernel_names(example, pairs=False)
        if self.form in FOR_FORM:
            names = [FOR_FORM[self.form]]
        [(kernel, form)] = defaults.named_kernels(names, self.parser.language)
        return kernel, self.form or form

    def _trainer(self, labels: np.ndarray) -> Callable[..., tuple[Classifier, dict[str, Any]]]:
        """The settings are checked here, before the long work."""
        search: dict[str, Any] = self._search() | {"C": arguments.candidates("C", self.C)}
        count = self._landmark_count(len(labels))
        rows = None if count is None else choose_landmarks(len(labels), count, search["seed"])
        search["landmarks"] = None if rows is None else np.array(rows)

        def train(values: Callable, keys: list[str]) -> tuple[Classifier, dict[str, Any]]:
            return train_classifier(values(rows), labels, keys, **search)

        return train

    def _decisions(self, X: Any) -> np.ndarray:
        fitted, items = self._trained, arguments.texts_of(X)
        _, [trees] = fitted.read(items)
        svm, compare = fitted.learner, fitted.against_examples
        sums = (compare(batch) @ svm.weights for batch in batches(trees, "Predicting"))
        return np.vstack([np.empty((0, len(svm.classes))), *sums]) + svm.intercepts
