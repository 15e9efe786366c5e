"""Checking a training set's labels."""

from typing import Any

import pandas as pd

from treekernels.analysis.suspects import DUPLICATE, ROW, suspects
from treekernels.estimators.base import ModelEstimator


def audit(estimator: ModelEstimator, X: Any, y: Any, *, groups: Any = None) -> pd.DataFrame:
    """List the rows whose labels or scores are most likely wrong.

    A row is listed if a model that has not seen it predicts something else, or if a near-duplicate
    has another label. "auto" and `ridge_` models leave out each row in turn, and others each fold.

    Parameters
    ----------
    estimator : TextClassifier, or any other estimator of this library that predicts
        It says what to learn. It need not be fitted, and is not changed.
    X, y, groups
        As in its `fit`.

    Returns
    -------
    DataFrame
        The most doubtful row is first, and the index is its position in X. The columns are `text`,
        or `text_a` and `text_b`; `label` or `score`; the held-out `predicted`; `doubt`, which is
        the probability that the label is another, or a score's error; and for a near-duplicate
        that disagrees, its position as `duplicate`, with `duplicate_text` and `duplicate_label`.

    Examples
    --------
    >>> from treekernels import TextClassifier, audit
    >>> X = [f"{word} {n}" for word in ("refund", "parcel") for n in range(8)]
    >>> y = ["money"] * 8 + ["post"] * 7 + ["money"]
    >>> audit(TextClassifier("ridge_ngrams"), X, y)[["text", "label", "predicted"]]
            text  label predicted
    15  parcel 7  money      post
    """
    if not isinstance(estimator, ModelEstimator):
        raise TypeError(f"expected an estimator such as TextClassifier(), not {estimator!r:.60}")
    found = suspects(*estimator._request(X, y, None, groups)[:2])
    return pd.DataFrame(found).astype({DUPLICATE: "Int64"}).set_index(ROW).rename_axis(None)
