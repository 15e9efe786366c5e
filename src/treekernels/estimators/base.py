"""What the estimators on texts and on pairs have in common."""

from collections.abc import Mapping
from inspect import signature
from typing import Any, ClassVar, Self

from sklearn.utils.validation import check_is_fitted

from treekernels.estimators import arguments
from treekernels.estimators.parameters import Estimator
from treekernels.models.config import default_config, model_config
from treekernels.models.inputs import ConfigInputs
from treekernels.models.model import Model, Recipe
from treekernels.models.parser import Parser
from treekernels.models.storage import write_model
from treekernels.models.tasks import Task
from treekernels.models.texts import Texts
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath

PARSER = Parser()

ConfigSource = StrPath | Mapping[str, Any] | None


class ModelEstimator(Estimator):
    """Its parameters describe a Recipe, which `fit` turns into a Model."""

    parser: Parser
    config: ConfigSource

    _TASK: ClassVar[Task]
    _KERNELS: ClassVar[str]  # the parameter that has the kernels, or a model's name
    _model: Model

    def fit(self, X: Any, y: Any) -> Self:
        """Parse the texts of X, and choose the learner's settings by cross-validation against y."""
        items = self._items(X)
        gold = arguments.gold_of(y, len(items) // self._TASK.width, self._TASK.scored)
        recipe = self._recipe(items[0])
        self._model = recipe.fit(Texts(items, recipe.parser, recipe.collapsed), gold)
        return self

    def predict(self, X: Any) -> Any:
        """The class or the score of each row of X."""
        return self._trained.weights.best(self._decisions(X))

    def save(self, path: StrPath) -> None:
        """Write the trained model as the folder `path`, for `load_model`."""
        self._trained.parameters = self.get_params(deep=False)
        write_model(self._trained, path)

    @property
    def best_params_(self) -> dict[str, float]:
        """The settings that cross-validation chose."""
        return dict(self._trained.record["chosen"])

    @property
    def cv_score_(self) -> float:
        """The cross-validated accuracy, from 0 to 1, or Pearson's r."""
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
        if not isinstance(self.parser, Parser):
            raise TypeError(
                f"parser must be a Parser, such as Parser('spacy'), not {self.parser!r}"
            )
        given = self.get_params(deep=False)
        if not isinstance(model := given.pop(self._KERNELS), str | Recipe):
            if self.config is not None:
                raise InputError(f"a config needs a model's name as {self._KERNELS}")
            settings = arguments.settings_of(given, self._TASK.scored)  # before any long work
            return Recipe.of_kernels(self._TASK, self._kernels(example)).with_settings(**settings)
        if given.get("form"):
            raise InputError("a model's name says its form, so leave out form")
        defaults = signature(type(self)).parameters
        changed = {k: v for k, v in given.items() if repr(v) != repr(defaults[k].default)}
        settings = arguments.settings_of(changed, self._TASK.scored)
        if isinstance(model, str):
            language = {"language": self.parser.language} if "parser" in changed else {}
            inputs = ConfigInputs(model_config(self.config or {}, language))
            if "parser" in changed:
                inputs.parser = self.parser
            model = inputs.recipe(model, self._TASK).with_settings(landmarks="auto")
        return model.with_settings(**settings)


class ClassifyingEstimator(ModelEstimator):
    def decision_function(self, X: Any) -> Any:
        """Of shape (rows, classes) or, for two classes, the second one's values."""
        decisions = self._decisions(X)
        return decisions[:, 1] if len(self.classes_) == 2 else decisions

    @property
    def classes_(self) -> Any:
        return self._trained.weights.labels
