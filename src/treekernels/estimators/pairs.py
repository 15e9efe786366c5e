"""The estimators on pairs of texts. A pair's features are its two texts' kernel values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sklearn.base import ClassifierMixin, RegressorMixin

from treekernels.estimators import arguments
from treekernels.estimators.base import Candidates, ClassifyingEstimator, ModelEstimator
from treekernels.kernels.algebra import Kernel
from treekernels.models.tasks import PAIR_CLASSES, PAIR_SCORES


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
class PairRegressor(RegressorMixin, _PairEstimator):
    """An SVR that scores pairs of strings, trees or parsed documents. `score` gives R².

    Parameters
    ----------
    kernels : list or str, optional
        Each gives a feature, beside the bag of words. An entry is a kernel, or a kernel and a tree
        form; the form is else "cgrct" with a CSPTK, and "grct" without. By default, a PTK and a
        CSPTK with dilation on the default space. A string is a model's name, such as "svr_bow".
    C, epsilon, gamma : float or sequence of float
        Cross-validation chooses among several. A gamma of 0 is a linear kernel.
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

    C: Candidates = (0.3, 1, 3, 10)
    epsilon: Candidates = (0.1, 0.3, 0.6)
    gamma: Candidates = (0, 0.1, 0.3, 1)


@dataclass(eq=False, repr=False, kw_only=True)
class PairClassifier(ClassifierMixin, _PairEstimator, ClassifyingEstimator):
    """An SVM with an RBF kernel on the features of PairRegressor, in which order does not count.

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
