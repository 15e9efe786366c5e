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
from treekernels.kernels.algebra import Kernel, PairKernel
from treekernels.learning.metrics import measure, ranks
from treekernels.models.tasks import PAIR_CLASSES, PAIR_SCORES, RANKING


@dataclass(eq=False, repr=False)
class _PairEstimator(ModelEstimator):
    kernels: Sequence[Kernel | tuple[Kernel | PairKernel, str]] | PairKernel | str | None = None

    _KERNELS = "kernels"


@dataclass(eq=False, repr=False, kw_only=True)
class PairRegressor(_PairEstimator, RegressingEstimator):
    """Scores pairs of strings, trees or parsed documents. `score` gives R².

    Parameters
    ----------
    kernels : str, list or PairKernel, optional
        A model's name, such as "svr_bow+ptk_grct". By default "auto" or, for trees that are given,
        an SVR on the kernels that suit them. In a list, each kernel gives the SVR a feature, beside
        the bag of words. An entry is a kernel, or a kernel and a tree form; the form is else
        "cgrct" with a CSPTK, and "grct" without. A PairKernel, alone or as a list's only entry,
        gets ridge regression.
    C, epsilon, gamma : float or sequence of float, optional
        An SVR's settings. Cross-validation chooses among several. A gamma of 0 is a linear kernel.
        A C or an epsilon that you give is in the scores' unit. The default ones adapt to it.
    folds, landmarks, parser, collapsed, random_state, config, baseline
        As in TextClassifier.

    Attributes
    ----------
    best_params_ : dict
        The settings that cross-validation chose.
    cv_score_ : float
        The cross-validated Pearson's r.
    cv_interval_ : tuple
        Its 95% interval.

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

    C: Candidates = None
    epsilon: Candidates = None
    gamma: Candidates = None


@dataclass(eq=False, repr=False, kw_only=True)
class PairClassifier(_PairEstimator, ClassifyingEstimator):
    """Classifies pairs. The default model learns their direction, negation and word order.

    With a list of kernels it is an SVM on the features of PairRegressor, which ignore the order.

    Parameters
    ----------
    kernels, C, gamma, folds, landmarks, parser, collapsed, random_state, config, baseline
        As in PairRegressor, but gamma is above 0, and a model's name is like "svm_bow".
    metric, class_weight, abstain
        As in TextClassifier.

    Attributes
    ----------
    classes_, best_params_, cv_score_, cv_interval_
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

    C: Candidates = None
    gamma: Candidates = None


@dataclass(eq=False, repr=False)
class PairRanker(_PairEstimator):
    """Orders the candidates of each query. A row is a query and a candidate.

    y is 1 for a relevant candidate and 0 for another, or a graded score. `predict` gives numbers
    that are higher for the better candidates of a query.

    Parameters
    ----------
    kernels : str, list or PairKernel, optional
        As in PairRegressor.
    folds, landmarks, parser, collapsed, random_state, config, baseline
        As in TextClassifier. A query's rows are held out together.

    Attributes
    ----------
    best_params_ : dict
    cv_score_ : float
        The cross-validated mean average precision.
    cv_interval_ : tuple
        Its 95% interval.

    Examples
    --------
    >>> from treekernels import PairRanker
    >>> pairs = [(f"where is {a}", f"{b} is here") for a in "uvwx" for b in "uvwx"]
    >>> model = PairRanker("ridge_word_edits").fit(pairs, [a[-1] == b[0] for a, b in pairs])
    >>> model.rank([("where is y", "z is here"), ("where is y", "y is here")]).tolist()
    [2, 1]
    """

    _TASK = RANKING

    def rank(self, X: Any) -> Any:
        """Each row's place among the rows with the same query, from 1."""
        texts = self._texts(X)
        return ranks(self._trained.predict(texts), texts.strings[::2])

    def predict_proba(self, X: Any) -> Any:
        """Of shape (rows, 2): the probabilities of not being relevant, and of being so."""
        relevant = self._trained.confidence(self._decisions(X))
        return np.column_stack([1 - relevant, relevant])

    def score(self, X: Any, y: Any) -> float:
        """The mean average precision, over the queries that have both kinds of candidate."""
        texts = self._texts(X)
        gold = arguments.gold_of(y, len(queries := texts.strings[::2]), scored=True)
        return measure("map", gold, self._trained.predict(texts), queries)
