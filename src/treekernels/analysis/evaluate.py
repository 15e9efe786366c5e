"""Scoring a model on labelled rows, with the workflow's metrics, intervals and paired tests."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from heapq import nlargest
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from treekernels.analysis.outcomes import Case, Outcomes, outcomes_for
from treekernels.data.datasets import row_digests
from treekernels.explain.explainer import Explainer
from treekernels.learning.metrics import Score, measure, paired_tests, query_scores, score
from treekernels.models.model import Model
from treekernels.models.targets import LabelSets, Scores
from treekernels.models.texts import Texts
from treekernels.report.confusions import labels_of
from treekernels.report.evaluation import Compared, Evaluation, Mistake, Overlap
from treekernels.report.figures import figure, without_unit
from treekernels.report.page import data_url
from treekernels.utils.errors import InputError, located
from treekernels.utils.progress import progress, step
from treekernels.utils.text import printable, some
from treekernels.utils.vectors import texts_of_rows

if TYPE_CHECKING:  # the command does without scikit-learn
    from treekernels.estimators.base import ModelEstimator

log = logging.getLogger(__name__)

WORST = 10  # errors that are listed
FEW = 30  # rows or queries, below which a bootstrap interval is too narrow


class LabelledRows(NamedTuple):
    items: Sequence[Any]  # strings, parses or trees; a pair's are adjacent
    gold: Sequence[Any]
    ids: Sequence[int]  # lines of a file, or positions in X
    strings: Sequence[str] = ()  # as in `Texts`
    source: str = ""  # the file
    unit: str = "row"  # what an id counts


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
    from treekernels.estimators.storing import model_of

    first, second = model_of(model), None if against is None else model_of(against)
    check_comparable(first, second)
    items = model._items(X)
    gold = _gold(first, y, len(items) // first.task.width)
    rows = LabelledRows(items, gold, ids=range(len(gold)))
    return evaluate_model(first, "Model 1" if second else "The model", rows, second, "Model 2")


def _gold(model: Model, y: Any, rows: int) -> list[Any]:
    """Check `y`, which must be of the kind that the model was fitted with."""
    from treekernels.estimators import arguments

    if not isinstance(target := model.task.target, LabelSets):
        return arguments.column_of(y, rows, isinstance(target, Scores)).tolist()
    sets, matrix = arguments.label_sets_of(y, rows), arguments.indicators_of(y)
    width = model.indicators
    if sets is None or width != (None if matrix is None else matrix.shape[1]):
        wanted = f"{width} columns of 0 and 1" if width else "a list of labels for each row"
        raise InputError(f"y must have {wanted}, as in fit")
    return sets.tolist()


def check_comparable(model: Model, other: Model | None) -> None:
    if other and other.task != model.task:
        raise InputError(
            f"the two models cannot be compared: one is for {model.task.rows}, and the other for "
            f"{other.task.rows}"
        )


@step("Evaluating")
def evaluate_model(
    model: Model, name: str, rows: LabelledRows, other: Model | None = None, other_name: str = ""
) -> Evaluation:
    """Score a model on rows, and compare it with any other. The names are for the tables."""
    own, rival = _outcomes(model, rows), _outcomes(other, rows) if other else None
    gold, predicted = own.array(own.gold), own.array(own.predicted)
    task, training = model.task, model.spec.training
    metrics = list(dict.fromkeys([training.metric or task.metric, task.metric, *own.metrics]))
    # With the model's own seed, the intervals are the workflow's.
    scores = {each: score(each, gold, predicted, training.seed, own.queries) for each in metrics}

    notices = [*_size_notices(own, scores[metrics[0]])]
    notices += _model_notices(own, rows, printable(name), metrics[0])
    notices += _model_notices(rival, rows, printable(other_name), metrics[0]) if rival else []
    for notice in notices:
        log.warning("%s", notice)

    worst = nlargest(WORST, own.errors(), key=lambda case: case.severity)
    (classes, confusions), (checked, seen) = own.by_label(), in_training(model, own.texts)
    return Evaluation(
        model=name,
        against=other_name if rival else None,
        rows=len(gold),
        metrics=scores,
        comparison=_comparison(own, rival, metrics, training.seed) if rival else {},
        classes=classes,
        confusions=confusions,
        calibration=own.claims.calibration(),
        coverage=own.answers.coverage(),
        worst_errors=[
            Mistake(rows.ids[c.at], own.text(c.at), own.gold[c.at], own.predicted[c.at])
            for c in worst
        ],
        unseen_labels=own.unseen,
        in_training=Overlap(checked, [rows.ids[at] for at in seen]),
        notices=notices,
        _source=rows.source,
        _wording=own.wording,
        _details=partial(_details, own, rows, worst),
    )


def in_training(model: Model, texts: Texts) -> Overlap:
    """Find the rows that a model was trained on. An older model knows only its support vectors."""
    found = np.isin(row_digests(texts.strings, model.task.width), model.row_digests)
    return Overlap(model.known_rows, np.flatnonzero(found).tolist())


def _outcomes(model: Model, rows: LabelledRows) -> Outcomes:
    with located(rows.source) if rows.source else nullcontext():
        texts = model.texts(rows.items, rows.strings)
        decisions = model.decide(texts)
    return outcomes_for(model)(model, texts, decisions, rows.gold)


def _details(own: Outcomes, rows: LabelledRows, worst: list[Case]) -> dict[str, Any]:
    """Draw the page's charts, and explain its worst errors."""
    try:
        explainer, reason = Explainer(own.model), ""
    except InputError as error:
        explainer, reason = None, str(error)
    errors, width = [], own.model.task.width
    for case in progress(worst, "Explaining", unit=" errors"):
        why = ""
        if explainer and case.explained:
            row = own.texts.among(texts_of_rows(np.array([case.at]), width))
            why = explainer.explain(row, *case.explained)._section()
        errors.append(((rows.unit, rows.ids[case.at]), case, why))
    charts = {name: data_url(svg.encode()) for name, svg in own.charts().items()}
    return {"charts": charts, "errors": errors, "unexplained": reason, "pairs": width == 2}


def _comparison(
    own: Outcomes, rival: Outcomes, metrics: list[str], seed: int
) -> dict[str, Compared]:
    said = own.spelt(rival.predicted, [*own.labels, *own.unseen])
    gold, both = own.array(own.gold), {"own": own.array(own.predicted), "rival": own.array(said)}

    def compared(metric: str) -> Compared:
        test = paired_tests(metric, gold, both, seed, own.queries)[0]
        theirs = score(metric, gold, both["rival"], seed, own.queries)
        return Compared(*theirs, test.difference, float(test.p))

    return {metric: compared(metric) for metric in metrics}


def _size_notices(own: Outcomes, main: Score) -> Iterator[str]:
    """Warn of queries that the metrics leave out, and of too few rows for an interval."""
    count, units = len(own.gold), "row(s)"
    if own.queries is not None:
        gold, queries = own.array(own.gold), len(set(own.queries))
        count, units = len(query_scores("map", gold, gold, own.queries)), "queries"
        if count < queries:
            yield (
                f"MAP and MRR leave out {queries - count:,} of the {queries:,} queries, whose "
                "candidates are all relevant or all irrelevant"
            )
    if 0 < count < FEW or main.ci_low == main.ci_high:
        yield f"The intervals are too narrow: these {count:,} {units} cannot show all uncertainty"


def _model_notices(own: Outcomes, rows: LabelledRows, subject: str, metric: str) -> Iterator[str]:
    """Warn of labels that a model never saw, and of rows that it was trained on."""
    if own.unseen:
        wrong = sum(not labels_of(gold).isdisjoint(own.unseen) for gold in own.gold)
        yield (
            f"{subject} never saw the label(s) {some(list(own.unseen))}, so {wrong:,} row(s) count "
            f"as errors. It knows {some(own.labels)}"
        )
    checked, seen = in_training(own.model, own.texts)
    if seen:
        yield (
            f"{subject} was trained on the text of {len(seen):,} of these {len(own.gold):,} rows "
            f"(the first is {rows.unit} {rows.ids[seen[0]]}), so its scores may be too good"
            + _score_without(own, seen, metric)
        )
    if checked == "support vectors":
        kept = len(own.model.examples.texts) // own.model.task.width
        yield (
            f"{subject} is from an earlier release, so these rows could be looked for only among "
            f"its {kept:,} support vectors, and not in any other training rows"
        )
    elif checked == "nothing":
        yield (
            f"{subject} is from an earlier release and keeps no texts, so these rows could not be "
            "looked for in its training data"
        )


def _score_without(own: Outcomes, seen: list[int], metric: str) -> str:
    if not len(new := np.delete(np.arange(len(own.gold)), seen)):
        return ""
    gold, predicted = own.array(own.gold)[new], own.array(own.predicted)[new]
    value = measure(metric, gold, predicted, None if own.queries is None else own.queries[new])
    return f". On the other rows, its {without_unit(metric)} is {figure(value, metric)}"
