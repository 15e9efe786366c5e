"""How well a model did on labelled rows: the figures, their tables and their page."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from math import isnan
from typing import Any, NamedTuple

from treekernels.learning.intervals import ClassScores, Score
from treekernels.report.confusions import Confusion, confusion_matrices
from treekernels.report.figures import (
    INTERVAL,
    TITLES,
    class_table,
    figure,
    interval,
    label_name,
    p_value,
    percentage,
    without_unit,
)
from treekernels.report.page import notebook_cell, render, whole_page
from treekernels.utils.text import aligned, printable

SHOWN_CONFUSIONS = 10
SIGNIFICANT = 0.05

Table = list[list[str]]  # with its header


class Wording(NamedTuple):
    """The words of an evaluation that depend on what the model predicts."""

    worst: str = (
        "The rows on which a wrong label beat the gold one by the widest margin. Some may be "
        "labelled wrongly."
    )
    classes: str = "classes"
    accuracy: str = TITLES["accuracy"]
    claims: str = "predicted labels"  # what has a confidence
    right: str = "right"
    answers: str = "rows answered"
    withholding: str = (
        "<code>predict --min-confidence</code> leaves out the labels below a confidence."
    )


FOR_CLASSES = Wording()
FOR_LABEL_SETS = Wording(
    classes="labels", accuracy="accuracy of whole sets in %", answers="labels kept"
)
FOR_SCORES = Wording("The rows with the largest absolute errors.")
FOR_RANKING = Wording(
    "The queries whose first relevant candidate is ranked lowest, and why another came first.",
    claims="candidates",
    right="relevant",
    answers="queries answered",
    withholding="A query is answered with its first candidate, if that has this confidence.",
)


class Compared(NamedTuple):
    value: float  # the second model's, and its interval
    ci_low: float
    ci_high: float
    difference: float  # the first model's value minus that
    p: float  # two-sided


class Mistake(NamedTuple):
    row: int
    text: str
    gold: Any
    predicted: Any


class Bin(NamedTuple):
    answers: int
    confidence: float  # their mean
    right: float


class Threshold(NamedTuple):
    min_confidence: float
    answered: float
    right: float  # of the answered


class Overlap(NamedTuple):
    checked: str  # which training rows were looked at
    rows: list[int]


class TradeOff(NamedTuple):
    withheld: float  # of the rows in scope
    accuracy_in_scope: float
    recall_out_of_scope: float


class Withholding(NamedTuple):
    withheld: Score  # of the rows in scope
    accuracy_answered: Score
    accuracy_in_scope: Score  # in which a withheld answer is wrong
    out_of_scope: int  # rows
    recall_out_of_scope: Score
    auroc: Score
    curve: list[TradeOff]


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """A model's scores on labelled rows, as `evaluate` gives them.

    Accuracy, F1, MCC and all rates are percentages, and a confidence is a probability. What has no
    value, such as the precision of a class that was never predicted, is NaN. What does not apply
    to the model is empty. A row is named by its position in X, or by its line in a file.

    Attributes
    ----------
    model, against : str
        What the tables call the model, and the second one or None.
    rows, groups : int
        The rows in scope, and the groups in which they were resampled.
    metrics : dict
        Each metric's `value`, and its 95% interval from `ci_low` to `ci_high`. The main one is
        first. They judge the model's best answers, also those that it withholds.
    comparison : dict
        The same for the second model, with the first one's `difference` from it and the paired
        test's `p`.
    classes : dict
        For each label: the `rows` that have it, those for which it was `predicted`, how many of
        those were `right`, `precision`, `recall`, and `f1` with its `ci_low` and `ci_high`.
    confusions : list
        A `gold` label, the `predicted` one and the number of `rows`, the commonest first.
    calibration : list
        For each tenth of the range of confidence: the number of `answers`, their mean
        `confidence`, and how many were `right`.
    coverage : list
        For each `min_confidence`: how many would be `answered`, and how many of those `right`.
    worst_errors : list
        The ten worst, each with its `row`, `text`, `gold` and `predicted`.
    unseen_labels : dict
        The labels that the model never saw, with their numbers of rows.
    in_training : tuple
        What of the training data was `checked` ("all rows", "support vectors" or "nothing"), and
        the `rows` that were found there, or near-duplicates of them.
    withholding : tuple or None
        For a model that may abstain, or with an unknown label. Of the rows in scope: the share
        `withheld`, `accuracy_answered`, and `accuracy_in_scope`, in which withheld is wrong. Of the
        `out_of_scope` rows: `recall_out_of_scope`, and the `auroc` of telling them from the rest.
        Each is like a metric. The `curve` has the accuracy and the recall for other shares.
    notices : list of str
        The warnings about these figures.

    Examples
    --------
    >>> from treekernels import TextClassifier, evaluate
    >>> model = TextClassifier("tfidf").fit(["a b", "a c", "d b", "d c"], [0, 0, 1, 1])
    >>> evaluate(model, ["a x", "D, B!"], [0, 1]).to_dict()["in_training"]
    {'checked': 'all rows', 'rows': [1]}
    """

    model: str
    against: str | None
    rows: int
    groups: int
    metrics: dict[str, Score]
    comparison: dict[str, Compared]
    classes: dict[Any, ClassScores]
    confusions: list[Confusion]
    calibration: list[Bin]
    coverage: list[Threshold]
    worst_errors: list[Mistake]
    unseen_labels: dict[Any, int]
    in_training: Overlap
    withholding: Withholding | None
    notices: list[str]
    _source: str  # the rows' file, if any
    _wording: Wording
    _details: Callable[[], dict[str, Any]]  # what only the page shows, and takes long to make

    def to_dict(self) -> dict[str, Any]:
        """The attributes as JSON's types, with None for NaN. It is what `--json` prints."""
        names = (each.name for each in fields(self) if not each.name.startswith("_"))
        return {name: _as_json(getattr(self, name)) for name in names}

    def to_text(self) -> str:
        """The metrics, each class's scores and the commonest confusions, as tables."""
        parts = [printable(self._title), _text(self._metric_table)]
        parts += [printable(self._verdict)] if self.comparison else []
        parts += map(_text, self._withholding_tables)
        parts += [_text(self._class_table())] if self.classes else []
        if self.confusions:
            pairs = [[f"{gold} -> {said}", rows] for gold, said, rows in self._confusion_table[1:]]
            parts.append(_text([["gold -> predicted", "rows"], *pairs]))
        return "\n\n".join(parts) + "\n"

    def to_html(self) -> str:
        """A page that needs no other file, with charts and the worst errors explained."""
        return whole_page(self._title, self._section)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return notebook_cell(self._section)

    @cached_property
    def _section(self) -> str:
        bins = self.calibration
        gaps = sum(own.answers * abs(100 * own.confidence - own.right) for own in bins)
        return render(
            "evaluation.html",
            result=self,
            wording=self._wording,
            calibration_error=gaps / (sum(own.answers for own in bins) or 1),
            confusion_matrices=confusion_matrices,
            percentage=percentage,
            **self._details(),
        )

    @property
    def _title(self) -> str:
        against = f" against {self.against}" if self.against else ""
        source = f" of {self._source}" if self._source else ""
        scope = " in scope" if self.withholding and self.withholding.out_of_scope else ""
        groups = f", in {self.groups:,} groups" * (self.groups < self.rows)
        return f"{self.model}{against}, on {self.rows:,} rows{source}{scope}{groups}"

    @property
    def _metric_table(self) -> Table:
        def cells(metric: str, value: float, low: float, high: float) -> list[str]:
            return [figure(value, metric), interval(low, high, metric)]

        title = "metric, if none is withheld" if self.withholding else "metric"
        table = [[title, self.model if self.against else "value", INTERVAL]]
        table[0] += [self.against, INTERVAL, "difference", "p"] if self.against else []
        for metric, own in self.metrics.items():
            name = self._wording.accuracy if metric == "accuracy" else TITLES[metric]
            table.append([name, *cells(metric, *own)])
            if theirs := self.comparison.get(metric):
                table[-1] += cells(metric, *theirs[:3])
                table[-1] += [figure(theirs.difference, metric, "+"), p_value(theirs.p)]
        return table

    @property
    def _verdict(self) -> str:
        """Say which model is better by the main metric, of which more is always better."""
        metric, theirs = next(iter(self.comparison.items()))
        test = "McNemar's exact test" if metric == "accuracy" else "paired bootstrap"
        found = f"{without_unit(metric)} ({test}, p-value {p_value(theirs.p)})."
        if theirs.p < SIGNIFICANT:
            return f"{self.model if theirs.difference > 0 else self.against} has the better {found}"
        return f"These rows show no significant difference in {found}"

    def _class_table(self, weakest_first: bool = False) -> Table:
        return class_table(sorted(self.classes.values(), key=lambda own: own.f1 * weakest_first))

    @property
    def _withholding_tables(self) -> list[Table]:
        """What the model's own threshold does and, with rows out of scope, what others would."""
        if not (own := self.withholding):
            return []
        scores = {
            "withheld in scope": own.withheld,
            "accuracy of the answered": own.accuracy_answered,
            "accuracy in scope": own.accuracy_in_scope,
        }
        if own.out_of_scope:
            scores[f"recall of {own.out_of_scope:,} out of scope"] = own.recall_out_of_scope
            scores["AUROC of telling them apart"] = own.auroc
        table = [["withholding", "in %", INTERVAL]]
        table += [[k, percentage(v.value), interval(*v[1:], "accuracy")] for k, v in scores.items()]
        curve = [["if withheld in scope", "accuracy in scope", "recall out of scope"]]
        curve += [list(map(percentage, point)) for point in own.curve]
        return [table, curve] if own.curve else [table]

    @property
    def _confusion_table(self) -> Table:
        return [["gold", "predicted", "rows"]] + [
            [*map(label_name, labels), f"{rows:,}"]
            for *labels, rows in self.confusions[:SHOWN_CONFUSIONS]
        ]

    @property
    def _coverage_table(self) -> Table:
        return [["confidence from", self._wording.answers, self._wording.right]] + [
            [f"{least:g}", f"{percentage(answered)}%", f"{percentage(right)}%"]
            for least, answered, right in self.coverage
        ]


def _text(table: Table) -> str:
    return aligned([list(map(printable, row)) for row in table])


def _as_json(value: Any) -> Any:
    if isinstance(value, ClassScores):
        names = "rows", "predicted", "right", "precision", "recall", "f1", "ci_low", "ci_high"
        value = {name: getattr(value, name) for name in names}
    value = value._asdict() if hasattr(value, "_asdict") else value
    if isinstance(value, dict):
        return {str(key): _as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    return None if isinstance(value, float) and isnan(value) else value
