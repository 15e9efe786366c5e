"""What the estimators on texts and on pairs have in common.

They are dataclasses, whose `__init__` only stores the parameters, as scikit-learn asks.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from treekernels.estimators import arguments
from treekernels.estimators.parameters import Estimator
from treekernels.models.config import default_config, model_config
from treekernels.models.inputs import ConfigInputs
from treekernels.models.model import Model, Recipe
from treekernels.models.parser import Parser, require_parser
from treekernels.models.storage import write_model
from treekernels.models.tasks import Task
from treekernels.models.texts import Texts
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath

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

    def fit(self, X: Any, y: Any) -> Self:
        """Parse the texts, and choose the learner's settings by cross-validation.

        Parameters
        ----------
        X : list, array, Series or DataFrame
            Strings, trees or parsed documents; for the estimators on pairs, two in each row.
        y : array-like of shape (len(X),)
            The class or the score of each row.
        """
        return self._fit(X, y, None)

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> Self:
        items, width, scored = self._items(X), self._TASK.width, self._TASK.scored
        gold = arguments.gold_of(y, len(items) // width, scored)
        weights = arguments.weights_of(sample_weight, len(gold))
        recipe = self._recipe(items[0])
        texts = Texts(items, recipe.parser, recipe.collapsed)
        if weights is not None:  # a row without weight is as if it were absent
            texts = texts.among(np.flatnonzero(weights.repeat(width)))
            gold = arguments.gold_of(gold[weights > 0], len(texts) // width, scored)
            weights = weights[weights > 0]
        self._model = recipe.fit(texts, gold.tolist(), weights)
        self._label_type = gold.dtype
        return self

    def predict(self, X: Any) -> Any:
        """The class or the score of each row of X, which is as in `fit`."""
        return np.asarray(self._trained.weights.best(self._decisions(X)), self._label_type)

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
        """The cross-validated accuracy or other `metric`, up to 1, or Pearson's r."""
        return float(self._trained.record["validated"] / (1 if self._TASK.scored else 100))

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    @property
    def _trained(self) -> Model:
        check_is_fitted(self)
        return self._model

    def _items(self, X: Any) -> list[Any]:
        return arguments.texts_of(X) if self._TASK.width == 1 else arguments.pairs_of(X)

    def _decisions(self, X: Any) -> Any:
        return self._trained.decide(self._trained.texts(self._items(X)))

    def _kernels(self, example: Any) -> list[tuple[Any, str]]:
        """The kernels that were given, or else the default ones, with their forms."""
        raise NotImplementedError

    def _default_kernels(self, names: list[str]) -> list[tuple[Any, str]]:
        return ConfigInputs(default_config() | {"language": self.parser.language}).kernels(names)

    def _recipe(self, example: Any) -> Recipe:
        require_parser(self.parser)
        if isinstance(model := getattr(self, self._KERNELS), str | Recipe):
            return self._named_recipe(model)
        if self.config is not None:
            raise InputError(f"a config needs a model's name as {self._KERNELS}")
        settings = arguments.settings_of(vars(self), self._TASK.scored)  # before any long work
        return Recipe.of_kernels(self._TASK, self._kernels(example)).with_settings(**settings)

    def _named_recipe(self, model: str | Recipe) -> Recipe:
        """The config's or the loaded model's, apart from the parameters that the user has set."""
        if getattr(self, "form", None):
            raise InputError("a model's name says its form, so leave out form")
        if not isinstance(self.config, str | PathLike | Mapping | None):
            raise TypeError(f"config must be a file's path or a dict, not {self.config!r}")
        unset = {} if isinstance(model, str) else recipe_parameters(model)
        changed = {
            name: value
            for name, value in self.get_params(deep=False).items()
            if repr(value) != repr(unset.get(name, getattr(type(self), name, None)))
        }
        settings = arguments.settings_of(changed, self._TASK.scored)
        if isinstance(model, str):
            language = {"language": self.parser.language} if "parser" in changed else {}
            inputs = ConfigInputs(model_config(self.config or {}, language))
            if "parser" in changed:
                inputs.parser = self.parser
            model = inputs.recipe(model, self._TASK).with_settings(landmarks="auto")
        return model.with_settings(**settings)


@dataclass(eq=False, repr=False, kw_only=True)
class ClassifyingEstimator(ModelEstimator):
    metric: str | None = None
    class_weight: Mapping[Any, float] | str | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the texts, and choose the settings on rows that are held out.

        Parameters
        ----------
        X : list, array, Series or DataFrame
            Strings, trees or parsed documents; for PairClassifier, two in each row.
        y : array-like of shape (len(X),)
            The class of each row.
        sample_weight : array-like of shape (len(X),), optional
            How much each row counts. One with 0 is left out.
        """
        return self._fit(X, y, sample_weight)

    def predict_proba(self, X: Any) -> Any:
        """Of shape (rows, classes), calibrated on held-out training rows."""
        return self._trained.calibration()(self._decisions(X))

    def decision_function(self, X: Any) -> Any:
        """Of shape (rows, classes) or, for two classes, the second one's values."""
        decisions = self._decisions(X)
        return decisions[:, 1] if len(self.classes_) == 2 else decisions

    @property
    def classes_(self) -> Any:
        """The classes, sorted."""
        return np.asarray(self._trained.weights.labels, self._label_type)


def recipe_parameters(recipe: Recipe) -> dict[str, Any]:
    """The recipe's settings under the estimators' names. The kernels are not among them."""
    task, _, grid, folds, seed, landmarks, metric, class_weight, _ = recipe.training
    parameters = {key: tuple(grid[key]) for key in ("C", "epsilon", "gamma") if key in grid}
    split = {"folds": folds, "random_state": seed, "landmarks": landmarks}
    split |= {} if task.scored else {"metric": metric, "class_weight": class_weight}
    return parameters | split | {"parser": recipe.parser, "collapsed": recipe.collapsed}
