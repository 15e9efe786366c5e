"""An estimator as a bundle."""

from typing import Any

from treekernels.estimators.loading import model_of
from treekernels.storage.bundles import bundling
from treekernels.utils.files import StrPath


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
