"""Scoring a fitted estimator on labelled rows."""

from typing import Any

from treekernels.analysis.evaluate import check_comparable, evaluate_model
from treekernels.analysis.evaluation import Evaluation
from treekernels.estimators import arguments
from treekernels.estimators.base import ModelEstimator
from treekernels.estimators.loading import model_of
from treekernels.models.model import Model
from treekernels.report.outcomes import LabelledRows
from treekernels.utils.errors import InputError


def evaluate(
    model: ModelEstimator, X: Any, y: Any, *, against: ModelEstimator | None = None
) -> Evaluation:
    """Score a fitted model on labelled rows, or compare two models.

    A label that the model never saw counts as an error. That is logged as a warning, and so are
    rows that were also in its training data.

    Parameters
    ----------
    model : TextClassifier, or any other estimator of this library that predicts
        Fitted, or from `load_model`.
    X, y
        As in its `fit`. A label may be 1 here and "1" in the model, or the other way round.
    against : estimator, optional
        A second model for the same kind of rows, to compare with in a paired test.

    Returns
    -------
    Evaluation
        It prints as tables, and a notebook shows it with charts and the worst errors explained.

    Examples
    --------
    >>> from treekernels import TextClassifier, evaluate
    >>> model = TextClassifier("tfidf").fit(["a b", "a c", "d b", "d c"], [0, 0, 1, 1])
    >>> result = evaluate(model, ["a x", "a y", "d x", "d y"], [0, 0, 1, 0])
    >>> result.metrics["accuracy"].value, result.classes[1].precision
    (75.0, 50.0)
    >>> result.confusions
    [Confusion(gold=0, predicted=1, rows=1)]
    """
    first, second = model_of(model), None if against is None else model_of(against)
    check_comparable(first, second)
    items = model._items(X)
    gold = _gold(first, y, len(items) // first.task.width)
    rows = LabelledRows(items, gold, ids=range(len(gold)))
    return evaluate_model(first, "Model 1" if second else "The model", rows, second, "Model 2")


def _gold(model: Model, y: Any, rows: int) -> list[Any]:
    if not model.task.sets:
        return arguments.column_of(y, rows, model.task.scored).tolist()
    sets, matrix = arguments.label_sets_of(y, rows), arguments.indicators_of(y)
    width = model.indicators
    if sets is None or width != (None if matrix is None else matrix.shape[1]):
        wanted = f"{width} columns of 0 and 1" if width else "a list of labels for each row"
        raise InputError(f"y must have {wanted}, as in fit")
    return sets.tolist()
