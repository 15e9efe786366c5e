"""An estimator as a bundle."""

from os import PathLike

from treekernels.estimators.base import ModelEstimator
from treekernels.estimators.loading import load_model
from treekernels.models.bundles import bundling
from treekernels.utils.files import StrPath


def bundle(model: ModelEstimator | StrPath, out: StrPath) -> None:
    """Write a model with its encoder, and its parser if it needs one, for another machine.

    `load_model` and the commands open the folder like any model, and then download nothing. It is
    only data, so the parser must be a spaCy model that treekernels pins.

    Parameters
    ----------
    model : fitted estimator, str or Path
        Such as a TextClassifier, or a saved model's folder. If that names an encoder or a parser
        of its own, open it with `load_model` first.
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
    estimator = load_model(model) if isinstance(model, str | PathLike) else model
    if not isinstance(estimator, ModelEstimator):
        raise TypeError(f"model must be a fitted estimator or its folder, not {model!r:.60}")
    with bundling(estimator._trained, out) as folder:
        estimator.save(folder)
