"""The estimators on single texts."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from treekernels.estimators import arguments
from treekernels.estimators.base import (
    Candidates,
    ClassifyingEstimator,
    ModelEstimator,
    RegressingEstimator,
)
from treekernels.kernels.algebra import Kernel
from treekernels.models.tasks import KERNEL_FOR_FORM, TEXT_CLASSES, TEXT_SCORES


@dataclass(eq=False, repr=False)
class _TextEstimator(ModelEstimator):
    kernel: Kernel | str | None = None
    _: KW_ONLY
    form: str | None = None

    _KERNELS = "kernel"

    def _kernels(self, example: Any) -> list[tuple[Any, str]]:
        if self.kernel is not None:
            return [arguments.with_form(self.kernel, self.form, self._TASK.forms)]
        name = KERNEL_FOR_FORM.get(self.form or "") or self._TASK.default_kernels(example)[0]
        return [(kernel, self.form or form) for kernel, form in self._default_kernels([name])]


@dataclass(eq=False, repr=False, kw_only=True)
class TextClassifier(_TextEstimator, ClassifyingEstimator):
    """Classifies strings, trees or parsed documents, with a named model or an SVM on a kernel.

    Parameters
    ----------
    kernel : Kernel or str, optional
        A kernel, or a model's name such as "tuned_sptk_lct". Start with "auto", which is best with
        few labels. By default, CSPTK on the default space, or what suits trees that are given;
        and "auto" for texts with several labels.
    form : str, optional
        The tree form that texts are given. By default, "clct" with a CSPTK, and otherwise "lct".
    C : float or sequence of float
        The SVM's penalty for errors. Cross-validation chooses among several.
    metric : str, optional
        The score that chooses the settings: "accuracy", "macro_f1" or "mcc". By default, an SVM
        goes by accuracy, and "auto" by macro-F1.
    class_weight : dict or "balanced", optional
        How much each class counts, as in scikit-learn.
    folds : int
        The number of folds in the cross-validation.
    landmarks : int, "auto" or None
        How many training rows each text is compared with. None means all of them, and so does
        "auto" up to 15,000 rows.
    parser : Parser
        The parser for texts that are strings.
    collapsed : bool
        Drop punctuation, and fold prepositions and conjunctions into relations.
    random_state : int
        Seeds the folds and the landmarks.
    config : str, Path or dict, optional
        A config for the named model. It decides each parameter that is left at its default.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of `predict_proba`'s columns.
    best_params_ : dict
        The settings that cross-validation chose.
    cv_score_ : float
        The cross-validated accuracy, or else `metric`, up to 1.

    Examples
    --------
    >>> from treekernels import PTK, TextClassifier, Tree
    >>> trees = [Tree.parse(f"(S (A {a}) (B {b}))") for a in "xy" for b in "uvw"]
    >>> TextClassifier(PTK()).fit(trees, [*"aaabbb"]).predict([Tree.parse("(S (A y))")]).tolist()
    ['b']
    >>> TextClassifier("tuned_tfidf").fit(["a b", "a c", "d b", "d c"], [0, 0, 1, 1]).predict(["d"])
    array([1])
    """

    _TASK = TEXT_CLASSES

    C: Candidates = (1, 3, 10, 30)


@dataclass(eq=False, repr=False)
class TextRegressor(_TextEstimator, RegressingEstimator):
    """Gives a text a number, by kernel ridge regression. `score` gives R².

    Parameters
    ----------
    kernel : Kernel or str
        A kernel, or a model's name.
    form, folds, landmarks, parser, collapsed, random_state, config
        As in TextClassifier.

    Attributes
    ----------
    best_params_, cv_score_
        As in PairRegressor.

    Examples
    --------
    >>> from treekernels import TextRegressor
    >>> texts = [f"{word} {thing}" for word in ("cheap", "dear") for thing in "abcdef"]
    >>> TextRegressor("tfidf").fit(texts, [100] * 6 + [900] * 6).predict(["dear a"]).round(-2)
    array([900.])
    """

    _TASK = TEXT_SCORES

    kernel: Kernel | str | None = "auto"
