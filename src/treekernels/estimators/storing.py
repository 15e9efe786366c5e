"""Opening a stored model as an estimator, and writing an estimator as a bundle."""

from collections.abc import Sequence
from typing import Any

from treekernels.estimators.base import ModelEstimator
from treekernels.estimators.pairs import PairClassifier, PairRanker, PairRegressor
from treekernels.estimators.texts import RelationClassifier, TextClassifier, TextRegressor
from treekernels.models.config import default_config
from treekernels.models.model import Model, as_damage
from treekernels.models.resolve import given_kernels
from treekernels.storage.bundles import bundling
from treekernels.storage.models import read_model
from treekernels.storage.permissions import Permissions
from treekernels.utils.files import StrPath

_CLASSIFIERS = TextClassifier, PairClassifier, RelationClassifier
_ESTIMATORS: dict[str, Any] = {
    **{cls._TASK.name: cls for cls in (*_CLASSIFIERS, TextRegressor, PairRegressor, PairRanker)},
    **{cls._TASK.with_label_sets.name: cls for cls in _CLASSIFIERS},
}


def load_model(
    path: StrPath,
    *,
    parser_folder: StrPath | None = None,
    encoder_folder: StrPath | None = None,
    operator_file: StrPath | Sequence[StrPath] | None = None,
    allow_download: bool = False,
) -> Any:
    """Open a model that `save`, `bundle`, `treekernels train` or the workflow wrote.

    A model is only data: it runs no code, and reaches no folder that you do not name here.

    Parameters
    ----------
    path : str or Path
        The model's folder.
    parser_folder, encoder_folder : str or Path, optional
        The parser's or the encoder's folder, if the model was trained with one of its own.
    operator_file : str, Path or a list of them, optional
        The Python files of a config's own operator, similarity or kernel, if the model has any.
        They are run.
    allow_download : bool, default=False
        Let it download its encoder from the Hugging Face hub, even if that is not a pinned one.

    Returns
    -------
    The estimator for its kind of rows, such as a TextClassifier
        Fitted, and with the parameters that would train it again, so it needs no config.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from treekernels import TextClassifier, load_model
    >>> with TemporaryDirectory() as folder:
    ...     TextClassifier("tfidf").fit(["a b", "a c", "d b", "d c"], [0, 0, 1, 1]).save(folder)
    ...     load_model(folder).predict(["a"])
    array([0])
    """
    permissions = Permissions(parser_folder, encoder_folder, operator_file, allow_download)
    model = read_model(path, permissions)
    with as_damage(path):
        return _estimator(model)


def bundle(model: Any, out: StrPath) -> None:
    """Write a model with its encoder, and its parser if it needs one, for another machine.

    `load_model` and the commands open the folder like any model, and then download nothing. It is
    only data, so the parser must be a spaCy model that treekernels pins.

    Parameters
    ----------
    model : estimator
        Fitted, or from `load_model`.
    out : str or Path
        A new folder, or that of a bundle to replace.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from treekernels import TextClassifier, bundle, load_model
    >>> model = TextClassifier("tfidf").fit(["a b", "a c", "d b", "d c"], [0, 0, 1, 1])
    >>> with TemporaryDirectory() as folder:
    ...     bundle(model, folder)
    ...     load_model(folder).predict(["a"])
    array([0])
    """
    with bundling(model_of(model), out) as folder:
        model.save(folder)


def model_of(estimator: Any) -> Model:
    """The Model inside a fitted estimator."""
    if not isinstance(estimator, ModelEstimator):
        raise TypeError(f"expected a fitted estimator, as load_model gives, not {estimator!r:.60}")
    return estimator._trained


def _estimator(model: Model) -> Any:
    """An estimator with the parameters that would train the model again."""
    spec, training = model.spec, model.spec.training
    cls = _ESTIMATORS[model.task.name]
    # The parameters have the names of these fields, apart from the seed.
    settings = training.grid | training._asdict() | spec._asdict() | {"random_state": training.seed}
    settings[cls._KERNELS] = (kernels := given_kernels(spec)) or spec
    if kernels and model.task.width == 1:
        [(settings["kernel"], settings["form"])] = kernels
    usual = default_config()["ridge"]
    if kernels and (own := {k: v for k, v in training.grid.items() if usual.get(k, v) != v}):
        settings["config"] = {"ridge": own}  # which has no parameters of its own
    estimator = cls(**{key: settings[key] for key in cls().get_params() if key in settings})
    estimator._model = model
    return estimator
