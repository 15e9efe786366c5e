"""An evaluation's worst errors, each with why the model made it."""

from collections.abc import Sequence
from typing import NamedTuple

from treekernels.explain.explainer import Explainer
from treekernels.report.figures import figure, label_name
from treekernels.report.outcomes import Case, Outcomes
from treekernels.utils.errors import InputError
from treekernels.utils.progress import progress


class ExplainedError(NamedTuple):
    text: str
    facts: dict[str, str]
    explanation: str  # HTML, or nothing


def explained(outcomes: Outcomes, cases: Sequence[Case]) -> tuple[list[ExplainedError], str]:
    """The errors, and the reason if the model cannot explain them."""
    try:
        explainer, reason = Explainer(outcomes.model), ""
    except InputError as error:
        explainer, reason = None, str(error)

    def error_of(case: Case) -> ExplainedError:
        width, why = outcomes.task.width, ""
        if explainer and (case.label is not None or outcomes.task.scored):
            row = outcomes.texts.among(range(case.at * width, (case.at + 1) * width))
            why = explainer.explain(row, case.label, case.against)._fragment()
        place = {outcomes.rows.unit: str(outcomes.rows.ids[case.at])}
        return ExplainedError(outcomes.text(case.at), place | _facts(outcomes, case), why)

    return list(map(error_of, progress(cases, "Explaining", unit=" errors"))), reason


def _facts(outcomes: Outcomes, case: Case) -> dict[str, str]:
    gold, predicted = outcomes.gold[case.at], outcomes.predicted[case.at]
    if case.missed is not None:
        query, first = outcomes.texts.strings[2 * case.at :][:2]
        relevant = outcomes.texts.strings[2 * case.missed + 1]
        return {"query": query, "ranked first": first, f"relevant, rank {case.severity}": relevant}
    if outcomes.task.scored:
        return {"gold": figure(gold, "mae"), "predicted": figure(predicted, "mae")}
    facts = {"gold": label_name(gold), "predicted": label_name(predicted)}
    if outcomes.task.has_classes and outcomes.confidence is not None:
        facts["confidence"] = figure(outcomes.confidence[case.at].max(), "confidence")
    return facts
