"""Scoring a model on labelled rows, with the workflow's metrics, intervals and paired tests."""

import logging
from collections.abc import Iterator

import numpy as np

from treekernels.analysis.evaluation import Compared, Evaluation, Mistake
from treekernels.learning.ranking import RANK_METRICS, query_scores
from treekernels.learning.scores import Score, measure, paired_tests, score
from treekernels.models.model import Model
from treekernels.report.breakdown import class_scores, confusions, labels_of
from treekernels.report.figures import figure, without_unit
from treekernels.report.outcomes import NOTHING, SUPPORT_VECTORS, LabelledRows, Outcomes, respelt
from treekernels.utils.errors import InputError
from treekernels.utils.progress import step
from treekernels.utils.text import printable, some

log = logging.getLogger(__name__)

WORST = 10
FEW = 30  # rows or queries, below which a bootstrap interval is too narrow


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
    """The resampling has the model's own seed, so the intervals are the workflow's."""
    own, rival = Outcomes(model, rows), Outcomes(other, rows) if other else None
    gold, predicted = own.array(own.gold), own.array(own.predicted)
    seed, metrics, labelled = model.spec.training.seed, _metrics(model), not model.task.scored
    scores = {metric: score(metric, gold, predicted, seed, own.queries) for metric in metrics}

    notices = [*_on_size(own, scores[metrics[0]]), *_on_model(own, printable(name), metrics[0])]
    notices += _on_model(rival, printable(other_name), metrics[0]) if rival else []
    for notice in notices:
        log.warning("%s", notice)

    cases = own.worst(WORST)
    return Evaluation(
        model=name,
        against=other_name if rival else None,
        rows=len(gold),
        metrics=scores,
        comparison=_comparison(own, rival, metrics, seed) if rival else {},
        classes=class_scores(own.gold, own.predicted) if labelled else {},
        confusions=confusions(own.gold, own.predicted) if labelled else [],
        calibration=own.claims.calibration(),
        coverage=own.answers.coverage(),
        worst_errors=[
            Mistake(rows.ids[c.at], own.text(c.at), own.gold[c.at], own.predicted[c.at])
            for c in cases
        ],
        unseen_labels=own.unseen,
        in_training=own.in_training._replace(rows=[rows.ids[at] for at in own.in_training.rows]),
        notices=notices,
        _outcomes=own,
        _cases=cases,
    )


def _metrics(model: Model) -> list[str]:
    """First the one that the user named for training, or else the task's."""
    task = model.task
    if task.scored:
        others = RANK_METRICS if task.ranked else ["spearman", "mae"]
    else:
        others = ["accuracy"] if task.sets else ["accuracy", "macro_f1", "mcc"]
    return list(dict.fromkeys([model.spec.training.metric or task.metric, task.metric, *others]))


def _comparison(
    own: Outcomes, rival: Outcomes, metrics: list[str], seed: int
) -> dict[str, Compared]:
    said = rival.predicted
    if not own.task.scored:  # the two may spell their labels differently
        said = respelt(said, [*own.labels, *own.unseen])
    gold, both = own.array(own.gold), {"own": own.array(own.predicted), "rival": own.array(said)}

    def compared(metric: str) -> Compared:
        test = paired_tests(metric, gold, both, seed, own.queries)[0]
        theirs = score(metric, gold, both["rival"], seed, own.queries)
        return Compared(*theirs, test.difference, float(test.p))

    return {metric: compared(metric) for metric in metrics}


def _on_size(own: Outcomes, main: Score) -> Iterator[str]:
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


def _on_model(own: Outcomes, subject: str, metric: str) -> Iterator[str]:
    if own.unseen:
        rows = sum(not labels_of(gold).isdisjoint(own.unseen) for gold in own.gold)
        yield (
            f"{subject} never saw the label(s) {some(list(own.unseen))}, so {rows:,} row(s) count "
            f"as errors. It knows {some(own.labels)}"
        )
    checked, seen = own.in_training
    if seen:
        yield (
            f"{subject} was trained on the text of {len(seen):,} of these {len(own.gold):,} rows "
            f"(the first is {own.rows.place(seen[0])}), so its scores may be too good"
            + _without(own, seen, metric)
        )
    if checked == SUPPORT_VECTORS:
        kept = len(own.model.examples.texts) // own.task.width
        yield (
            f"{subject} is from an earlier release, so these rows could be looked for only among "
            f"its {kept:,} support vectors, and not in any other training rows"
        )
    elif checked == NOTHING:
        yield (
            f"{subject} is from an earlier release and keeps no texts, so these rows could not be "
            "looked for in its training data"
        )


def _without(own: Outcomes, seen: list[int], metric: str) -> str:
    if not len(new := np.delete(np.arange(len(own.gold)), seen)):
        return ""
    gold, predicted = own.array(own.gold)[new], own.array(own.predicted)[new]
    value = measure(metric, gold, predicted, None if own.queries is None else own.queries[new])
    return f". On the other rows, its {without_unit(metric)} is {figure(value, metric)}"
