"""What the estimators on texts and on pairs have in common.

They are dataclasses, whose `__init__` only stores the parameters, as scikit-learn asks.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from treekernels.estimators import arguments
from treekernels.estimators.parameters import Estimator
from treekernels.explain.explainer import Explainer
from treekernels.learning.scores import PERCENTAGES, measure
from treekernels.models.config import default_config, model_config
from treekernels.models.fitting import fit
from treekernels.models.inputs import ConfigInputs
from treekernels.models.model import Model
from treekernels.models.parser import Parser, require_parser
from treekernels.models.recipe import Recipe, Relative
from treekernels.models.specs import AUTO
from treekernels.models.tasks import LABEL_SETS, Task
from treekernels.models.texts import Texts
from treekernels.storage.models import write_model
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.vectors import texts_of_rows

Candidates = float | Sequence[float]


@dataclass(eq=False, repr=False, kw_only=True)
class ModelEstimator(Estimator):
    """Its parameters describe a Recipe, which `fit` turns into a Model."""

    folds: int = 5
    landmarks: int | str | None = "auto"
    parser: Parser = Parser()
    collapsed: bool = True
    random_state: int = 0
    config: StrPath | Mapping[str, Any] | None = None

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
        items, task = self._items(X), self._TASK
        gold = arguments.gold_of(y, len(items) // task.width, task.scored)
        sets = isinstance(gold[0], tuple)
        weights = arguments.weights_of(sample_weight, len(gold))
        groups = arguments.groups_of(groups, len(gold))
        recipe = self._recipe(LABEL_SETS[task] if sets else task, items[0])
        texts = Texts(items, recipe.parser, recipe.collapsed)
        if weights is not None:  # a row without weight is as if it were absent
            texts = texts.among(texts_of_rows(kept := np.flatnonzero(weights), task.width))
            gold = gold[kept] if sets else arguments.gold_of(gold[kept], len(kept), task.scored)
            weights, groups = weights[kept], None if groups is None else groups[kept]
        self._model = fit(recipe, texts, gold.tolist(), weights, groups)
        self.__dict__.pop("_explainer", None)
        if sets and (matrix := arguments.indicators_of(y)) is not None:
            self._model.record["indicators"] = matrix.shape[1]
        self._label_type = None if sets else gold.dtype
        return self

    def predict(self, X: Any) -> Any:
        """The class, the labels or the score of each row of X, which is as in `fit`."""
        return np.asarray(self._trained.weights.best(self._decisions(X)), self._label_type)

    def explain(self, text: Any, label: Any = None, *, against: Any = None) -> Any:
        """Show why one label beat another, or why a score is as it is. The parts add up exactly.

        Parameters
        ----------
        text : one row of X
            For a pair, a tuple of its texts.
        label : optional
            The class to explain. By default, the likeliest.
        against : optional
            The class to compare it with. By default, or if it is the likeliest class and no
            `label` is given, the best of the others. One of several labels is by default compared
            with its own absence.

        Returns
        -------
        Explanation or, for a pair, PairExplanation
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
        return self._explainer.explain(self._trained.texts(self._items([text])), label, against)

    def save(self, path: StrPath) -> None:
        """Write the trained model, with its word space, for `load_model`.

        Parameters
        ----------
        path : str or Path
            A new folder, or that of a model to replace.
        """
        parameters = self.get_params(deep=False)
        parameters.pop("config", None)  # it names other files, and the recipe has what it said
        named = isinstance(parameters.get(self._KERNELS), str | Recipe)
        self._trained.parameters = None if named else parameters
        write_model(self._trained, path)

    @property
    def best_params_(self) -> dict[str, float]:
        """The settings that cross-validation chose."""
        return dict(self._trained.record["chosen"])

    @property
    def cv_score_(self) -> float:
        """The cross-validated accuracy or other metric, up to 1."""
        model = self._trained
        return float(model.record["validated"] / (100 if model.task.metric in PERCENTAGES else 1))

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
        return arguments.texts_of(X) if self._TASK.width == 1 else arguments.pairs_of(X)

    def _decisions(self, X: Any) -> Any:
        return self._trained.decide(self._trained.texts(self._items(X)))

    def _kernels(self, example: Any) -> list[tuple[Any, str]]:
        """The kernels that were given, or else the default ones, with their forms."""
        raise TypeError(f"{self._KERNELS} must be a model's name, such as 'auto'")

    def _default_kernels(self, names: list[str]) -> list[tuple[Any, str]]:
        return ConfigInputs(default_config() | {"language": self.parser.language}).kernels(names)

    def _recipe(self, task: Task, example: Any) -> Recipe:
        require_parser(self.parser)
        model = getattr(self, self._KERNELS)
        if model is None and task.sets and isinstance(example, str):
            model = AUTO
        if isinstance(model, str | Recipe):
            return self._named_recipe(model, task)
        if self.config is not None:
            raise InputError(f"a config needs a model's name as {self._KERNELS}")
        settings = {"landmarks": "auto"} | self._changed({}) if task.sets else vars(self)
        settings = arguments.settings_of(settings, task.scored)  # before any long work
        return Recipe.of_kernels(task, self._kernels(example)).with_settings(**settings)

    def _changed(self, unset: Mapping[str, Any]) -> dict[str, Any]:
        """The parameters that differ from `unset`, or else from their defaults."""
        return {
            name: value
            for name, value in self.get_params(deep=False).items()
            if repr(value) != repr(unset.get(name, getattr(type(self), name, None)))
        }

    def _named_recipe(self, model: str | Recipe, task: Task) -> Recipe:
        """The config's or the loaded model's, apart from the parameters that the user has set."""
        if getattr(self, "form", None):
            raise InputError("a model's name says its form, so leave out form")
        if not isinstance(self.config, str | PathLike | Mapping | None):
            raise TypeError(f"config must be a file's path or a dict, not {self.config!r}")
        if isinstance(model, Recipe) and model.training.task != task:
            raise InputError(f"this model is for {model.training.task.rows}, not for {task.rows}")
        changed = self._changed({} if isinstance(model, str) else recipe_parameters(model))
        settings = arguments.settings_of(changed, self._TASK.scored)
        if isinstance(model, str):
            language = {"language": self.parser.language} if "parser" in changed else {}
            inputs = ConfigInputs(model_config(self.config or {}, language))
            if "parser" in changed:
                inputs.parser = self.parser
            model = inputs.recipe(model, task).with_settings(landmarks="auto")
        return model.with_settings(**settings)


class RegressingEstimator(RegressorMixin, ModelEstimator):
    def predict_interval(self, X: Any) -> Any:
        """Of shape (rows, 2): a low and a high score, as wide as 90% of the held-out errors."""
        return self._trained.confidence(self._decisions(X))


@dataclass(eq=False, repr=False, kw_only=True)
class ClassifyingEstimator(ClassifierMixin, ModelEstimator):
    metric: str | None = None
    class_weight: Mapping[Any, float] | str | None = None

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
        """The class or the labels of each row of X, which is as in `fit`."""
        predicted = super().predict(X)
        if width := self._trained.record.get("indicators"):
            return np.array([np.isin(range(width), own) for own in predicted], int).reshape(
                -1, width
            )
        return predicted

    def predict_proba(self, X: Any) -> Any:
        """Of shape (rows, classes), calibrated on held-out training rows."""
        return self._by_class(self._trained.confidence(self._decisions(X)), 0.0)

    def decision_function(self, X: Any) -> Any:
        """Of shape (rows, classes) or, for one of two classes, the second one's values."""
        decisions = self._by_class(self._decisions(X), -1.0)
        two = self._trained.task.has_classes and len(self.classes_) == 2
        return decisions[:, 1] if two else decisions

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy or, for several labels, the micro-F1, up to 1."""
        if not self._trained.task.sets:
            return super().score(X, y, sample_weight)
        if sample_weight is not None:
            raise InputError("the micro-F1 takes no sample_weight")
        predicted, as_matrix = super().predict(X), "indicators" in self._trained.record
        gold = arguments.label_sets_of(y, len(predicted))
        if gold is None or as_matrix != (arguments.indicators_of(y) is not None):
            wanted = "a column for each label" if as_matrix else "a list of labels for each row"
            raise InputError(f"y must have {wanted}, as in fit")
        return measure("micro_f1", gold, predicted) / 100

    @property
    def classes_(self) -> Any:
        """The classes, sorted."""
        width, labels = self._trained.record.get("indicators"), self._trained.weights.labels
        return np.arange(width) if width else np.asarray(labels, self._label_type)

    def _by_class(self, values: np.ndarray, absent: float) -> np.ndarray:
        """With a column also for the labels that no training row had."""
        if not self._trained.record.get("indicators"):
            return values
        wide = np.full((len(values), len(self.classes_)), absent)
        wide[:, self._trained.weights.labels] = values
        return wide


def recipe_parameters(recipe: Recipe) -> dict[str, Any]:
    """The recipe's settings under the estimators' names. The kernels are not among them."""
    task, _, grid, folds, seed, landmarks, metric, class_weight, _ = recipe.training
    parameters: dict[str, Any] = {
        key: (Relative if key in grid.get("relative", ()) else tuple)(grid[key])
        for key in ("C", "epsilon", "gamma")
        if key in grid
    }
    split = {"folds": folds, "random_state": seed, "landmarks": landmarks}
    split |= {} if task.scored else {"metric": metric, "class_weight": class_weight}
    return parameters | split | {"parser": recipe.parser, "collapsed": recipe.collapsed}
