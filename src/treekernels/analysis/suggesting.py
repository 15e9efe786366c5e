"""Choosing what to label next."""

from typing import Any

import numpy as np

from treekernels.analysis.selection import COUNT, worth_labelling
from treekernels.estimators import arguments
from treekernels.estimators.base import ModelEstimator
from treekernels.estimators.loading import model_of


def suggest(estimator: ModelEstimator, X: Any, count: int = COUNT) -> np.ndarray:
    """Pick the unlabelled rows that are most worth labelling.

    They stand for many rows of which the model is unsure, and are unlike each other and the
    training rows. Label them, fit again on all labelled rows, and repeat.

    Parameters
    ----------
    estimator : TextClassifier, or any other estimator of this library that predicts
        Fitted, or from `load_model`. One that gives scores is equally unsure of all rows.
    X : list, array, Series or DataFrame
        The pool, as in `predict`. Training rows and copies of an earlier row are never picked.
    count : int
        How many to pick, if there are as many.

    Returns
    -------
    ndarray of int
        Positions in X, the most useful first.

    Examples
    --------
    >>> from treekernels import TextClassifier, suggest
    >>> X = [f"{word} {n}" for word in ("refund", "parcel") for n in range(4)]
    >>> model = TextClassifier("ridge_ngrams").fit(X, ["money"] * 4 + ["post"] * 4)
    >>> suggest(model, ["refund 9", "my invoice", "parcel 0"], count=1)
    array([1])
    """
    model, count = model_of(estimator), arguments.whole_number("count", count, 1)
    return worth_labelling(model, model.texts(estimator._items(X)), count)
