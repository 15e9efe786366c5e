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
from treekernels.analysis.withholding import withholding
from treekernels.data.groups import group_rows, numbered
from treekernels.explain.explainer import Explainer
from treekernels.learning.intervals import paired_tests, score
from treekernels.learning.metrics import plain_name, query_scores
from treekernels.models.model import Judgement, Model
from treekernels.models.targets import LabelSets, Scores
from treekernels.report.confusions import labels_of
from treekernels.report.evaluation import Compared, Evaluation, Mistake, Overlap, Withholding
from treekernels.report.figures import with_interval, without_unit
from treekernels.report.page import data_url
from treekernels.utils.errors import InputError, located
from treekernels.utils.progress import progress, step
from treekernels.utils.text import printable, some
from treekernels.utils.vectors import texts_of_rows

if TYPE_CHECKING:  # the command does without scikit-learn
    from treekernels.estimators.base import ModelEstimator

log = logging.getLogger(__name__)

WORST = 10  # errors that are listed


class LabelledRows(NamedTuple):
    items: Sequence[Any]  # strings, parses or trees; a pair's are adjacent
    gold: Sequence[Any]
    ids: Sequence[int]  # lines of a file, or positions in X
    strings: Sequence[str] = ()  # as in `Texts`
    source: str = ""  # the file
    unit: str = "row"  # what an id counts
    groups: Sequence[Any] | None = None  # that the user named

    def among(self, rows: np.ndarray) -> LabelledRows:
        texts = texts_of_rows(rows, len(self.items) // len(self.gold))
        each = {"items": texts, "strings": texts, "gold": rows, "ids": rows, "groups": rows}
        given = ((name, getattr(self, name), at) for name, at in each.items())
        kept: dict[str, Any] = {name: own and [own[i] for i in at] for name, own, at in given}
        return self._replace(**kept)


def evaluate(
    model: ModelEstimator,
    X: Any,
    y: Any,
    *,
    against: ModelEstimator | None = None,
    groups: Any = None,
    unknown_label: Any = None,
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
    groups : array-like of shape (len(X),), optional
        Rows with equal values, such as a document's, are resampled together.
    unknown_label : optional
        The label of rows that are of no class, whose answers should be withheld.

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
    from treekernels.estimators import arguments
    from treekernels.estimators.storing import model_of

    first, second = model_of(model), None if against is None else model_of(against)
    check_comparable(first, second)
    items = model._items(X)
    gold = _gold(first, y, len(items) // first.task.width)
    named = arguments.groups_of(groups, len(gold))
    rows = LabelledRows(items, gold, range(len(gold)), groups=None if named is None else [*named])
    name = "Model 1" if second else "The model"
    return evaluate_model(first, name, rows, second, "Model 2", unknown_label)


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
    model: Model,
    name: str,
    rows: LabelledRows,
    other: Model | None = None,
    other_name: str = "",
    unknown_label: Any = None,
) -> Evaluation:
    """Score a model on rows, and compare it with any other. The names are for the tables.

    The metrics judge its best answer to each row, withheld or not, apart from those that have
    the `unknown_label`.
    """
    task, training = model.task, model.spec.training
    own, judged = _outcomes(model, rows)
    groups = group_rows(own.texts.strings, own.gold, rows.groups, task.shape.ranked).numbers
    unknown = _of_no_class(own, unknown_label, rows.source)
    withheld = (
        withholding(own, judged, unknown, groups) if model.abstention or unknown.any() else None
    )
    if unknown.any():
        kept = np.flatnonzero(~unknown)
        rows, groups = rows.among(kept), numbered(groups[kept].tolist())
        texts = own.texts.among(texts_of_rows(kept, task.width))
        own = type(own)(model, texts, own.decisions[kept], rows.gold)
    rival = _outcomes(other, rows)[0] if other else None
    gold, predicted = own.array(own.gold), own.array(own.predicted)
    each = training.metric or task.metric, task.metric, *own.metrics
    metrics = list(dict.fromkeys(plain_name(metric, own.labels) for metric in each))
    # With the model's own seed, the intervals are the workflow's.
    how = groups, training.seed, own.queries
    scores = {metric: score(metric, gold, predicted, *how) for metric in metrics}

    seen = _in_training(own)
    notices = [*_query_notices(own)]
    notices += _model_notices(own, rows, seen, printable(name), metrics[0], groups)
    if rival:
        subject = printable(other_name)
        notices += _model_notices(rival, rows, _in_training(rival), subject, metrics[0], groups)
    for notice in notices:
        log.warning("%s", notice)

    worst = nlargest(WORST, own.errors(), key=lambda case: case.severity)
    classes, confusions = own.by_label(groups)
    return Evaluation(
        model=name,
        against=other_name if rival else None,
        rows=len(gold),
        groups=int(groups.max()) + 1,
        metrics=scores,
        comparison=_comparison(own, rival, metrics, how) if rival else {},
        classes=classes,
        confusions=confusions,
        calibration=own.claims.calibration(),
        coverage=own.answers.coverage(),
        worst_errors=[
            Mistake(rows.ids[c.at], own.text(c.at), own.gold[c.at], own.predicted[c.at])
            for c in worst
        ],
        unseen_labels=own.unseen,
        in_training=Overlap(model.known_rows, [rows.ids[at] for at in seen]),
        withholding=withheld,
        notices=notices,
        _source=rows.source,
        _wording=own.wording,
        _details=partial(_details, own, rows, worst, withheld),
    )


def _in_training(own: Outcomes) -> list[int]:
    """List the rows that are not new to the model. An older model finds only exact repeats."""
    return np.flatnonzero(own.model.seen.is_near(own.texts.strings, own.model.task.width)).tolist()


def _outcomes(model: Model, rows: LabelledRows) -> tuple[Outcomes, Judgement]:
    with located(rows.source) if rows.source else nullcontext():
        texts = model.texts(rows.items, rows.strings)
        judged = model.judge(texts)
    return outcomes_for(model)(model, texts, judged.decisions, rows.gold), judged


def _of_no_class(own: Outcomes, label: Any, source: str) -> np.ndarray:
    """Mark the rows that have this label, which must be none of the model's."""
    if label is None:
        return np.zeros(len(own.gold), bool)
    own.model.task.require("abstain", "an unknown label")
    [label] = own.spelt([label], [*own.labels, *own.unseen])
    with located(source) if source else nullcontext():
        if label in own.labels:
            raise InputError(f"the unknown label {label!r} is one of the model's classes")
        if label not in own.unseen:
            others = f", but some have {some(list(own.unseen))}" if own.unseen else ""
            raise InputError(f"no row has the unknown label {label!r}{others}")
        if own.unseen[label] == len(own.gold):
            raise InputError(f"every row has the unknown label {label!r}; add some of the classes")
    return np.array([gold == label for gold in own.gold])


def _details(
    own: Outcomes, rows: LabelledRows, worst: list[Case], withheld: Withholding | None
) -> dict[str, Any]:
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
    drawn = own.charts()
    if withheld and withheld.curve:
        from treekernels.report.charts import plot_scope  # it imports matplotlib

        drawn["scope"] = plot_scope(withheld.curve)
    charts = {name: data_url(svg.encode()) for name, svg in drawn.items()}
    return {"charts": charts, "errors": errors, "unexplained": reason, "pairs": width == 2}


def _comparison(
    own: Outcomes, rival: Outcomes, metrics: list[str], how: tuple[np.ndarray, int, Any]
) -> dict[str, Compared]:
    said = own.spelt(rival.predicted, [*own.labels, *own.unseen])
    gold, both = own.array(own.gold), {"own": own.array(own.predicted), "rival": own.array(said)}

    def compared(metric: str) -> Compared:
        test = paired_tests(metric, gold, both, *how)[0]
        theirs = score(metric, gold, both["rival"], *how)
        return Compared(*theirs, test.difference, float(test.p))

    return {metric: compared(metric) for metric in metrics}


def _query_notices(own: Outcomes) -> Iterator[str]:
    """Warn of queries that the metrics leave out."""
    if own.queries is not None:
        gold, queries = own.array(own.gold), len(set(own.queries))
        if left_out := queries - len(query_scores("map", gold, gold, own.queries)):
            yield (
                f"MAP and MRR leave out {left_out:,} of the {queries:,} queries, whose "
                "candidates are all relevant or all irrelevant"
            )


def _model_notices(
    own: Outcomes,
    rows: LabelledRows,
    seen: list[int],
    subject: str,
    metric: str,
    groups: np.ndarray,
) -> Iterator[str]:
    """Warn of labels that a model never saw, and of rows that are not new to it."""
    if own.unseen:
        wrong = sum(not labels_of(gold).isdisjoint(own.unseen) for gold in own.gold)
        yield (
            f"{subject} never saw the label(s) {some(list(own.unseen))}, so {wrong:,} row(s) count "
            f"as errors. It knows {some(own.labels)}"
        )
    model, checked = own.model, own.model.known_rows
    in_groups = np.flatnonzero(model.seen.has_groups(rows.groups or ())).tolist()
    what = "the text, or a near-duplicate," if model.task.width == 1 else "a text, or one near it,"
    for found, kind in (seen, what), (in_groups, "the group"):
        if found:
            yield (
                f"{subject} was trained on {kind} of {len(found):,} of these {len(own.gold):,} "
                f"rows (the first is {rows.unit} {rows.ids[found[0]]}), so its scores may be "
                f"too good{_score_without(own, found, metric, groups)}"
            )
    if len(model.seen.group_digests) and not any(each is not None for each in rows.groups or ()):
        yield (
            f"{subject} was trained with groups, but these rows have none, so the intervals are "
            "too narrow if some belong together"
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


def _score_without(own: Outcomes, seen: list[int], metric: str, groups: np.ndarray) -> str:
    if not len(new := np.delete(np.arange(len(own.gold)), seen)):
        return ""
    gold, predicted = own.array(own.gold)[new], own.array(own.predicted)[new]
    queries, seed = None if own.queries is None else own.queries[new], own.model.spec.training.seed
    found = score(metric, gold, predicted, numbered(groups[new].tolist()), seed, queries)
    return f". On the other rows, its {without_unit(metric)} is {with_interval(found, metric)}"
