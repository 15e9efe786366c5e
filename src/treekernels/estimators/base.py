"""What the estimators on texts and on pairs have in common.

They are dataclasses, whose `__init__` only stores the parameters, as scikit-learn asks.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from treekernels.data.datasets import check_gold
from treekernels.estimators import arguments
from treekernels.estimators.arguments import Estimator
from treekernels.explain.explainer import Explainer
from treekernels.learning.metrics import PERCENTAGES, measure
from treekernels.models.config import model_config
from treekernels.models.fitting import TrainingRows, fit
from treekernels.models.inputs import prepare
from treekernels.models.model import Model, ModelSpec
from treekernels.models.parser import Parser
from treekernels.models.resolve import baseline_of
from treekernels.models.tasks import Task
from treekernels.models.texts import Texts
from treekernels.report.training import training_report
from treekernels.storage.models import write_model
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.vectors import texts_of_rows

Candidates = float | Sequence[float] | None


@dataclass(eq=False, repr=False, kw_only=True)
class ModelEstimator(Estimator):
    """An estimator whose parameters are a request to `resolve`. None leaves one to the config."""

    folds: int | None = None
    landmarks: int | str | None = "auto"
    parser: Parser | None = None
    collapsed: bool | None = None
    random_state: int | None = None
    config: StrPath | Mapping[str, Any] | None = None
    baseline: bool = False

    _TASK: ClassVar[Task]
    _KERNELS: ClassVar[str]  # the parameter that has the kernels, or a model's name
    _model: Model = field(init=False)
    _label_type: Any = field(init=False, default=None)  # y's, which the Model does not keep

    def fit(self, X: Any, y: Any, *, groups: Any = None) -> Self:
        """Parse the texts, and choose the learner's settings by cross-validation.

        Parameters
        ----------
        X : list, array, Series or DataFrame
            Strings, trees or parsed documents; for the estimators on pairs, two in each row.
        y : array-like of shape (len(X),)
            The score of each row.
        groups : array-like of shape (len(X),), optional
            Rows with equal values, such as a document's, are held out together.
        """
        return self._fit(X, y, None, groups)

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> Self:
        spec, rows, label_type = self._request(X, y, sample_weight, groups)
        self._model, self._label_type = fit(spec, rows), label_type
        if sample_weight is not None and hasattr(self, "support_"):  # count the weightless rows too
            weights: Any = self._model.weights
            support = np.asarray(sample_weight).nonzero()[0][self.support_]
            self._model.weights = replace(weights, support=support)
        self.__dict__.pop("_explainer", None)
        if label_type is None and (matrix := arguments.indicators_of(y)) is not None:
            self._model.indicators = matrix.shape[1]
        if self.baseline and (baseline := baseline_of(spec)):
            self._model.record.baseline = fit(baseline, rows).record.validated
        return self

    def _request(
        self, X: Any, y: Any, sample_weight: Any, groups: Any
    ) -> tuple[ModelSpec, TrainingRows, Any]:
        """Check `fit`'s arguments, and return the built spec, the rows and the labels' type."""
        items, task = self._items(X), self._TASK
        gold = arguments.gold_of(y, len(items) // task.width, task.scored)
        sets = isinstance(gold[0], tuple)
        weights = arguments.sample_weights_of(sample_weight, len(gold))
        groups = arguments.groups_of(groups, len(gold))
        if not isinstance(self.config, str | PathLike | Mapping | None):
            raise TypeError(f"config must be a file's path or a dict, not {self.config!r}")
        texts = Texts(items, Parser(), True)
        spec = prepare(
            getattr(self, self._KERNELS),
            task.with_label_sets if sets else task,
            model_config(self.config or {}),
            items[0],
            texts=texts.strings,
            **arguments.overrides_of(self.get_params(deep=False), task.scored),
        )
        texts.parser, texts.collapsed = spec.parser, spec.collapsed
        if weights is not None:  # a row without weight is as if it were absent
            texts = texts.among(texts_of_rows(kept := np.flatnonzero(weights), task.width))
            gold = gold[kept] if sets else arguments.gold_of(gold[kept], len(kept), task.scored)
            weights, groups = weights[kept], None if groups is None else groups[kept]
        rows = TrainingRows(texts, gold.tolist(), groups, weights)
        check_gold(rows.gold)
        return spec, rows, None if sets else gold.dtype

    def predict(self, X: Any) -> Any:
        """The class, the labels or the score of each row of X, which is as in `fit`."""
        model = self._trained
        answers = model.predict(self._texts(X))
        return answers if model.abstention else np.asarray(answers, self._label_type)

    def explain(self, text: Any, label: Any = None, *, against: Any = None) -> Any:
        """Show why one label beat another, or why a score is as it is. The parts add up exactly.

        Parameters
        ----------
        text : one row of X
            For a pair, a tuple of its texts.
        label : optional
            The class to explain. By default, the predicted one.
        against : optional
            The class to compare it with. By default, or if it is the predicted class and no
            `label` is given, the best of the others. One of several labels is by default compared
            with its own absence.

        Returns
        -------
        Explanation
            It prints, and shows in a notebook, as the text with its words shaded and the training
            examples that count most. Its `contrast` has the figures.

        Examples
        --------
        >>> from treekernels import TextClassifier
        >>> model = TextClassifier("tfidf").fit(["a b", "a c", "d b", "d c"], [0, 0, 1, 1])
        >>> why = model.explain("b d")
        >>> why.label, why.contrast.against, max(why.contrast.words).word
        (1, 0, 'd')
        """
        return self._explainer.explain(self._texts([text]), label, against)

    def save(self, path: StrPath) -> None:
        """Write the trained model, with its word space, for `load_model`.

        Parameters
        ----------
        path : str or Path
            A new folder, or that of a model to replace.
        """
        write_model(self._trained, path)

    def report(self) -> str:
        """Describe the fit as `treekernels train` does.

        Returns
        -------
        str
            The held-out score, each kernel's share, each class's precision and recall, and the
            chosen settings. With `baseline=True`, also the score of a bag of words.

        Examples
        --------
        >>> from treekernels import TextClassifier
        >>> model = TextClassifier("tfidf").fit(["a b", "a c", "d b", "d c"], [0, 0, 1, 1])
        >>> print(model.report().splitlines()[0])
        Cross-validated accuracy in %, 2 folds
        """
        model = self._trained
        return training_report(model.spec.name, model.spec.training, model.record)

    @property
    def best_params_(self) -> dict[str, float]:
        """The settings that cross-validation chose."""
        return dict(self._trained.record.chosen)

    @property
    def cv_score_(self) -> float:
        """The cross-validated accuracy or other metric, up to 1."""
        return self._up_to_one(self._trained.record.validated.value)

    @property
    def cv_interval_(self) -> tuple[float, float]:
        """The 95% interval of `cv_score_`."""
        _, low, high = map(self._up_to_one, self._trained.record.validated)
        return low, high

    @property
    def support_(self) -> np.ndarray:
        """The indices of the training rows with which a new row is compared."""
        return np.array(self._dual_form().support)

    @property
    def dual_coef_(self) -> np.ndarray:
        """The weights of the rows `support_`, in a row for each column of `decision_function`.

        The decisions, or a regressor's scores, are `K @ dual_coef_.T + intercept_`, where K has the
        kernel's values between the new rows and those.
        """
        weights = self._dual_form()
        return getattr(weights, "shares", [1])[0] * self._by_output(weights.weights, 0.0).T

    @property
    def intercept_(self) -> np.ndarray:
        """The constant in each column of `decision_function`, or in a regressor's scores."""
        weights = vars(self._trained.weights)
        if (found := weights.get("intercepts", weights.get("intercept"))) is None:
            raise AttributeError("a kernel's bare value has no intercept_")
        return self._by_output(np.reshape(found, (1, -1)), -1.0)[0]

    def _dual_form(self) -> Any:
        """The weights, if the decisions are a sum over training rows of one kernel's values."""
        model, training = self._trained, self._trained.spec.training
        is_one_kernel = len({*getattr(model.weights, "shares", [1])}) == 1
        is_one_kernel &= len(training.compared(model.parts)) == len(model.spec.parts)
        if not is_one_kernel or training.label_names or training.word_weights:
            raise AttributeError(
                "support_ and dual_coef_ need a model of one kernel between rows, or of a plain "
                "sum; this one is linear, or learns its kernels' shares, or takes a pair's features"
            )
        return model.weights

    def _by_output(self, values: np.ndarray, absent: float) -> np.ndarray:
        """Give a copy of the weights' values a column for each of the decisions' columns."""
        return np.column_stack([values])

    def _up_to_one(self, value: float) -> float:
        return value / (100 if self._trained.task.metric in PERCENTAGES else 1)

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    @property
    def _trained(self) -> Model:
        check_is_fitted(self)
        return self._model

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self._trained)

    def _items(self, X: Any) -> list[Any]:
        return arguments.texts_of(X) if self._TASK.width == 1 else arguments.listed_pairs(X)

    def _texts(self, X: Any) -> Texts:
        return self._trained.texts(self._items(X))

    def _decisions(self, X: Any) -> Any:
        return self._trained.decide(self._texts(X))


class RegressingEstimator(RegressorMixin, ModelEstimator):
    def predict_interval(self, X: Any) -> Any:
        """Of shape (rows, 2): a low and a high score, as wide as 90% of the held-out errors."""
        return self._trained.confidence(self._decisions(X))


@dataclass(eq=False, repr=False, kw_only=True)
class ClassifyingEstimator(ClassifierMixin, ModelEstimator):
    metric: str | None = None
    class_weight: Mapping[Any, float] | str | None = None
    abstain: float | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Learn from the texts, and choose the settings on rows that are held out.

        Parameters
        ----------
        X : list, array, Series or DataFrame
            Strings, trees or parsed documents; for PairClassifier, two in each row.
        y : array-like
            The class of each row. For several labels, a list or set of them for each row, or an
            array with a column of 0 and 1 for each label. `predict` then gives tuples, or that.
        sample_weight : array-like of shape (len(X),), optional
            How much each row counts. One with 0 is left out.
        groups : array-like of shape (len(X),), optional
            Rows with equal values, such as a document's, are held out together.
        """
        return self._fit(X, y, sample_weight, groups)

    def predict(self, X: Any) -> Any:
        """The class or the labels of each row of X, which is as in `fit`; None if withheld."""
        predicted = super().predict(X)
        if width := self._trained.indicators:
            rows = [np.isin(range(width), own) for own in predicted]
            return np.array(rows, int).reshape(-1, width)
        return predicted

    def withheld(self, X: Any) -> Any:
        """Why `predict` gives each row no answer: "unfamiliar", "doubtful", or "" if it does."""
        return self._trained.reasons(self._trained.judge(self._texts(X)))

    def predict_proba(self, X: Any) -> Any:
        """Of shape (rows, classes), calibrated on held-out training rows.

        `predict` may prefer a rare class to the likeliest, which would seldom be the rare one.
        """
        return self._by_class(self._trained.confidence(self._decisions(X)), 0.0)

    def decision_function(self, X: Any) -> Any:
        """Of shape (rows, classes) or, for one of two classes, the second one's values."""
        decisions = self._by_output(self._decisions(X), -1.0)
        return decisions[:, 0] if self._is_binary else decisions

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy or, for several labels, the micro-F1, up to 1. Withheld is wrong."""
        if self._trained.abstention:
            right = (answers := self.predict(X)) == arguments.column_of(y, len(answers), False)
            return float(np.average(right, weights=sample_weight))
        if not self._has_label_sets:
            return super().score(X, y, sample_weight)
        if sample_weight is not None:
            raise InputError("the micro-F1 takes no sample_weight")
        predicted, as_matrix = super().predict(X), bool(self._trained.indicators)
        gold = arguments.label_sets_of(y, len(predicted))
        if gold is None or as_matrix != (arguments.indicators_of(y) is not None):
            wanted = "a column for each label" if as_matrix else "a list of labels for each row"
            raise InputError(f"y must have {wanted}, as in fit")
        return measure("micro_f1", gold, predicted) / 100

    @property
    def classes_(self) -> Any:
        """The classes, sorted."""
        width, labels = self._trained.indicators, self._trained.weights.labels
        return np.arange(width) if width else np.asarray(labels, self._label_type)

    @property
    def _has_label_sets(self) -> bool:
        return self._trained.task != self._TASK

    @property
    def _is_binary(self) -> bool:
        return not self._has_label_sets and len(self.classes_) == 2

    def _by_output(self, values: np.ndarray, absent: float) -> np.ndarray:
        return self._by_class(values, absent)[:, int(self._is_binary) :].copy()

    def _by_class(self, values: np.ndarray, absent: float) -> np.ndarray:
        """Add a column for each of y's labels that no training row had."""
        if not self._trained.indicators:
            return values
        wide = np.full((len(values), len(self.classes_)), absent)
        wide[:, self._trained.weights.labels] = values
        return wide
