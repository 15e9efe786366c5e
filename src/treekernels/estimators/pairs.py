"""The estimators on pairs of texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from treekernels.estimators import arguments
from treekernels.estimators.base import (
    Candidates,
    ClassifyingEstimator,
    ModelEstimator,
    RegressingEstimator,
)
from treekernels.kernels.algebra import Kernel
from treekernels.learning.ranking import ranks
from treekernels.learning.scores import measure
from treekernels.models.recipe import Relative
from treekernels.models.tasks import PAIR_CLASSES, PAIR_SCORES, RANKING


@dataclass(eq=False, repr=False)
class _PairEstimator(ModelEstimator):
    kernels: Sequence[Kernel | tuple[Kernel, str]] | str | None = None

    _KERNELS = "kernels"

    def _kernels(self, example: Any) -> list[tuple[Any, str]]:
        if self.kernels is None:
            return self._default_kernels(self._TASK.default_kernels(example))
        if not isinstance(self.kernels, list | tuple):
            raise TypeError(f"kernels must be a list, such as [PTK()], not {self.kernels!r}")
        listed = (each if isinstance(each, tuple) else (each, None) for each in self.kernels)
        return [arguments.with_form(kernel, form, self._TASK.forms) for kernel, form in listed]


@dataclass(eq=False, repr=False, kw_only=True)
class PairRegressor(_PairEstimator, RegressingEstimator):
    """An SVR that scores pairs of strings, trees or parsed documents. `score` gives R².

    Parameters
    ----------
    kernels : list or str, optional
        Each gives a feature, beside the bag of words. An entry is a kernel, or a kernel and a tree
        form; the form is else "cgrct" with a CSPTK, and "grct" without. By default, a PTK and a
        CSPTK with dilation on the default space. A string is a model's name, such as "svr_bow".
        Start with "auto", which is stronger, and can be explained.
    C, epsilon, gamma : float or sequence of float
        Cross-validation chooses among several. A gamma of 0 is a linear kernel. A C or an epsilon
        that you give is in the scores' unit. The default ones adapt to it.
    landmarks : int, "auto" or None
        Training rows for the SVR's own kernel. None is all, as is "auto" up to 1,000 or, for a
        named model, 15,000.
    folds, parser, collapsed, random_state, config
        As in TextClassifier.

    Attributes
    ----------
    best_params_ : dict
        The settings that cross-validation chose.
    cv_score_ : float
        The cross-validated Pearson's r.

    Examples
    --------
    >>> from treekernels import PTK, PairRegressor, Tree
    >>> trees = [Tree.parse(f"(S (A {word}))") for word in "uvwxyz"]
    >>> pairs = [(a, b) for a in trees for b in trees[:3]]
    >>> model = PairRegressor([PTK()]).fit(pairs, [5 * (a == b) for a, b in pairs])
    >>> model.predict([(trees[5], trees[5])]).round()
    array([5.])
    """

    _TASK = PAIR_SCORES

    C: Candidates = Relative((0.3, 1, 3, 10))
    epsilon: Candidates = Relative((0.1, 0.3, 0.6))
    gamma: Candidates = (0, 0.1, 0.3, 1)


@dataclass(eq=False, repr=False, kw_only=True)
class PairClassifier(_PairEstimator, ClassifyingEstimator):
    """Classifies pairs. `PairClassifier("auto")` learns their direction, negation and word order.

    By default it is an SVM on the features of PairRegressor, in which order does not count.

    Parameters
    ----------
    kernels, C, gamma, folds, landmarks, parser, collapsed, random_state, config
        As in PairRegressor, but gamma is above 0, and a model's name is like "svm_bow".
    metric, class_weight
        As in TextClassifier.

    Attributes
    ----------
    classes_, best_params_, cv_score_
        As in TextClassifier.

    Examples
    --------
    >>> from treekernels import PTK, PairClassifier, Tree
    >>> trees = [Tree.parse(f"(S (A {word}))") for word in "uvwxyz"]
    >>> pairs = [(a, b) for a in trees for b in trees[:3]]
    >>> model = PairClassifier([PTK()]).fit(pairs, [a == b for a, b in pairs])
    >>> model.predict([(trees[5], trees[5]), (trees[5], trees[4])]).tolist()
    [True, False]
    """

    _TASK = PAIR_CLASSES

    C: Candidates = (1, 3, 10, 30)
    gamma: Candidates = (0.1, 0.3, 1)


@dataclass(eq=False, repr=False)
class PairRanker(_PairEstimator):
    """Orders the candidates of each query. A row is a query and a candidate.

    y is 1 for a relevant candidate and 0 for another, or a graded score. `predict` gives numbers
    that are higher for the better candidates of a query.

    Parameters
    ----------
    kernels : str
        A model's name.
    folds, landmarks, parser, collapsed, random_state, config
        As in TextClassifier. A query's rows are held out together.

    Attributes
    ----------
    best_params_ : dict
    cv_score_ : float
        The cross-validated mean average precision.

    Examples
    --------
    >>> from treekernels import PairRanker
    >>> pairs = [(f"where is {a}", f"{b} is here") for a in "uvwx" for b in "uvwx"]
    >>> model = PairRanker("ridge_word_edits").fit(pairs, [a[-1] == b[0] for a, b in pairs])
    >>> model.rank([("where is y", "z is here"), ("where is y", "y is here")]).tolist()
    [2, 1]
    """

    _TASK = RANKING

    kernels: Any = "auto"

    def rank(self, X: Any) -> Any:
        """Each row's place among the rows with the same query, from 1."""
        return ranks(self.predict(X := self._listed(X)), self._queries(X))

    def predict_proba(self, X: Any) -> Any:
        """Of shape (rows, 2): the probabilities of not being relevant, and of being so."""
        relevant = self._trained.confidence(self._decisions(X))
        return np.column_stack([1 - relevant, relevant])

    def score(self, X: Any, y: Any) -> float:
        """The mean average precision, over the queries that have both kinds of candidate."""
        gold = arguments.gold_of(y, len(X := self._listed(X)), scored=True)
        return measure("map", gold, self.predict(X), self._queries(X))

    def _listed(self, X: Any) -> list[Any]:
        items = self._items(X)
        return list(zip(items[0::2], items[1::2], strict=True))

    def _queries(self, pairs: list[Any]) -> list[str]:
        return self._trained.texts([query for query, _ in pairs]).strings
