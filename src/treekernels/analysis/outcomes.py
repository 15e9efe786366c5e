"""A model's decisions beside the truth, with one class for each kind of target.

A confidence is a probability, as `predict` gives it. Any rate is a percentage.
"""

import logging
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from math import inf
from typing import Any, NamedTuple

import numpy as np

from treekernels.data.cells import label_key, tidy
from treekernels.data.datasets import gold_array
from treekernels.data.groups import rows_by_key
from treekernels.learning.calibration import COVERED, finite
from treekernels.learning.intervals import ClassScores, class_scores
from treekernels.learning.metrics import (
    RANK_METRICS,
    is_relevant,
)
from treekernels.models.model import Model
from treekernels.models.targets import Classes, LabelSets, Ranking, Scores, Target
from treekernels.models.texts import Texts
from treekernels.report import evaluation
from treekernels.report.confusions import (
    Confusion,
    confusions,
    labels_of,
    sorted_labels,
)
from treekernels.report.evaluation import Bin, Threshold
from treekernels.report.figures import figure, label_name
from treekernels.utils.errors import InputError
from treekernels.utils.text import parse_score

log = logging.getLogger(__name__)

BINS = 10
THRESHOLDS = 0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99
_TRUTHS = {"true": "1", "false": "0"}


class Answers(NamedTuple):
    """Things that a model said, each with its confidence and whether it was right."""

    confidence: np.ndarray = np.empty(0)
    right: np.ndarray = np.empty(0, bool)

    def calibration(self) -> list[Bin]:
        """Group the answers by confidence, in bins of equal width, without the empty ones."""
        bins = np.minimum(self.confidence * BINS, BINS - 1).astype(int)
        return [
            Bin(int(own.sum()), float(self.confidence[own].mean()), _rate(self.right[own]))
            for own in bins == np.unique(bins)[:, None]
        ]

    def coverage(self, thresholds: Iterable[float] = THRESHOLDS) -> list[Threshold]:
        """Score what `predict --min-confidence` would keep, at each threshold that keeps any."""
        kept = ((least, self.confidence >= least) for least in thresholds)
        return [Threshold(p, _rate(own), _rate(self.right[own])) for p, own in kept if own.any()]


class Case(NamedTuple):
    """A wrongly predicted row, and what a page shows of it."""

    severity: float
    at: int
    text: str  # or nothing, if the facts hold the texts
    facts: dict[str, str]
    explained: Sequence[Any] | None = (None, None)  # the label and its rival, or None for nothing


def _class_uncertainty(model: Model, decisions: np.ndarray) -> np.ndarray:
    """One minus the margin between the probabilities of each row's two likeliest classes."""
    second, first = np.sort(model.any_calibration(decisions))[:, -2:].T
    return 1 - (first - second)


def _binary_uncertainty(model: Model, decisions: np.ndarray) -> np.ndarray:
    """One minus the margin between yes and no, summed over each row's labels."""
    margins = abs(2 * model.confidence(decisions) - 1)
    return (1 - margins).reshape(len(margins), -1).sum(axis=1)


class Outcomes(ABC):
    """The rows, a model's decisions on them, and their gold values as that model spells them."""

    metrics: Sequence[str]  # besides the task's own
    wording: evaluation.Wording
    uncertainty: Callable[[Model, np.ndarray], np.ndarray] | None = staticmethod(
        _binary_uncertainty
    )

    def __init__(
        self, model: Model, texts: Texts, decisions: np.ndarray, gold: Sequence[Any]
    ) -> None:
        self.model, self.texts, self.decisions = model, texts, decisions
        self.labels = model.weights.labels.tolist()
        self.predicted = model.weights.best(decisions).tolist()
        self.queries = model.task.target.queries(texts.strings)
        self.gold = self.spelt(gold, self.labels)

    def text(self, at: int) -> str:
        width = self.model.task.width
        return " | ".join(self.texts.strings[at * width : (at + 1) * width])

    def spelt(self, values: Sequence[Any], labels: Iterable[Any]) -> list[Any]:
        """Replace each label that stands for one of `labels` by it. Scores stay as they are."""
        return list(values)

    def array(self, values: Sequence[Any]) -> np.ndarray:
        """Convert gold or predicted values to what the metrics take."""
        return gold_array(values)

    @cached_property
    def confidence(self) -> np.ndarray | None:
        """The model's confidence in its decisions, or None if it has no calibration."""
        calibration = self.model.record.calibration
        return calibration(self.decisions) if calibration else None

    @property
    def unseen(self) -> dict[Any, int]:
        """The gold labels that the model cannot give, with their numbers of rows."""
        return {}

    def by_label(self, groups: np.ndarray) -> tuple[dict[Any, ClassScores], list[Confusion]]:
        """Score each label, and count the confusions."""
        return {}, []

    @cached_property
    def claims(self) -> Answers:
        """All that `predict --confidence` says: of a label, of being relevant, of an interval."""
        return Answers() if self.confidence is None else self._claims(self.confidence)

    @property
    def answers(self) -> Answers:
        """What one could withhold when in doubt: a label, or a query's first candidate."""
        return self.claims

    def charts(self) -> dict[str, str]:
        from treekernels.report import charts  # it imports matplotlib

        if not len((answers := self.answers).right):
            return {}
        steps = np.quantile(answers.confidence, np.linspace(0, 0.98, charts.STEPS), method="lower")
        curve = answers.coverage(np.unique(steps))
        return {
            "calibration": charts.plot_calibration(self.claims.calibration(), self.wording.right),
            "coverage": charts.plot_coverage(curve, self.wording.answers),
        }

    @abstractmethod
    def _claims(self, confidence: np.ndarray) -> Answers: ...

    @abstractmethod
    def errors(self) -> Iterator[Case]:
        """Yield the wrong predictions, in the rows' order."""

    @abstractmethod
    def doubts(self) -> tuple[np.ndarray, np.ndarray]:
        """How doubtful each gold value is, and whether these held-out decisions contradict it."""

    def disagree(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Compare two arrays of gold values. Scores may differ by the model's usual error."""
        return abs(first - second) > getattr(self.model.record.calibration, "margin", 0)


class _LabelSetOutcomes(Outcomes):
    metrics: Sequence[str] = ("accuracy",)
    wording = evaluation.FOR_LABEL_SETS

    def spelt(self, values: Sequence[Any], labels: Iterable[Any]) -> list[Any]:
        return with_known_labels(values, labels)

    def array(self, values: Sequence[Any]) -> np.ndarray:
        return gold_array(values, True)

    @cached_property
    def unseen(self) -> dict[Any, int]:
        each = (sorted_labels(labels_of(own).difference(self._columns)) for own in self.gold)
        return dict(Counter(label for own in each for label in own).most_common())

    def by_label(self, groups: np.ndarray) -> tuple[dict[Any, ClassScores], list[Confusion]]:
        both = self.gold, self.predicted
        return class_scores(*both, groups), confusions(*both)

    def _claims(self, confidence: np.ndarray) -> Answers:
        each = enumerate(map(labels_of, self.predicted))
        given = [(at, label) for at, own in each for label in sorted_labels(own)]
        return Answers(
            np.array([confidence[at, self._columns[label]] for at, label in given]),
            np.array([label in labels_of(self.gold[at]) for at, label in given], bool),
        )

    def errors(self) -> Iterator[Case]:
        """Yield the errors, whose severity is the wrong labels' margin over the missed ones."""
        for at, (gold, predicted) in enumerate(zip(self.gold, self.predicted, strict=True)):
            if (true := labels_of(gold)) != (given := labels_of(predicted)):
                extra, missed = self._values(at, given - true), self._values(at, true - given)
                labels = [max(extra, key=extra.__getitem__)] if extra else []
                labels += [min(missed, key=missed.__getitem__)] if missed else []
                facts = {"gold": label_name(gold), "predicted": label_name(predicted)}
                margin = sum(extra.values()) - sum(missed.values())
                yield Case(margin, at, self.text(at), facts, labels or None)

    def doubts(self) -> tuple[np.ndarray, np.ndarray]:
        """A row's doubt is the probability of its likeliest wrong or missing label."""
        given = [[label in own for label in self.labels] for own in map(labels_of, self.gold)]
        doubt = abs(given - self.model.confidence(finite(self.decisions))).max(axis=1)
        return doubt, self.disagree(self.array(self.predicted), self.array(self.gold))

    def disagree(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return first != second

    def _values(self, at: int, labels: set[Any]) -> dict[Any, float]:
        """A row's decision values for those of `labels` that the model knows."""
        known = sorted_labels(labels & self._columns.keys())
        return {label: self.decisions[at, self._columns[label]] for label in known}

    @cached_property
    def _columns(self) -> dict[Any, int]:
        return {label: column for column, label in enumerate(self.labels)}


class _ClassOutcomes(_LabelSetOutcomes):
    """A class counts as a set of exactly one label."""

    metrics = "accuracy", "macro_f1", "mcc"
    wording = evaluation.FOR_CLASSES
    uncertainty = staticmethod(_class_uncertainty)

    def array(self, values: Sequence[Any]) -> np.ndarray:
        return np.array(list(map(str, values)))  # an unseen label may be text among numbers

    def errors(self) -> Iterator[Case]:
        for case in super().errors():
            if self.confidence is not None:
                case.facts["confidence"] = figure(self.claims.confidence[case.at], "confidence")
            yield case._replace(severity=-inf) if self.gold[case.at] in self.unseen else case

    def doubts(self) -> tuple[np.ndarray, np.ndarray]:
        """A label stands if it is the predicted one, which may be rare, or the likeliest."""
        doubt, contradicted = super().doubts()
        likeliest = self.model.confidence(finite(self.decisions)).argmax(axis=1)
        return doubt, contradicted & (likeliest != [self._columns[label] for label in self.gold])


class _ScoreOutcomes(Outcomes):
    metrics = "spearman", "mae"
    wording = evaluation.FOR_SCORES
    uncertainty = None  # every score's interval is equally wide

    def _claims(self, confidence: np.ndarray) -> Answers:
        inside = (confidence[:, 0] <= self.gold) & (self.gold <= confidence[:, 1])
        return Answers(np.full(len(inside), COVERED), inside)

    @property
    def answers(self) -> Answers:
        return Answers()

    def charts(self) -> dict[str, str]:
        from treekernels.report.charts import plot_errors, plot_predictions

        gold, predicted = np.array(self.gold), self.decisions
        errors = plot_errors(abs(gold - predicted))
        return {"scatter": plot_predictions(gold, predicted), "errors": errors}

    def errors(self) -> Iterator[Case]:
        for at, (gold, predicted) in enumerate(zip(self.gold, self.predicted, strict=True)):
            if gold != predicted:
                facts = {"gold": figure(gold, "mae"), "predicted": figure(predicted, "mae")}
                yield Case(abs(gold - predicted), at, self.text(at), facts)

    def doubts(self) -> tuple[np.ndarray, np.ndarray]:
        """A row's doubt is the size of its error."""
        gold = np.array(self.gold)
        return abs(gold - self.decisions), self.disagree(gold, self.decisions)


class _RankingOutcomes(Outcomes):
    metrics = RANK_METRICS
    wording = evaluation.FOR_RANKING
    queries: np.ndarray

    def _claims(self, confidence: np.ndarray) -> Answers:
        return Answers(confidence, self._relevant)

    @cached_property
    def answers(self) -> Answers:
        firsts = [] if self.confidence is None else [rows[0] for rows in self._orders]
        return Answers(self.claims.confidence[firsts], self.claims.right[firsts])

    def errors(self) -> Iterator[Case]:
        """Yield each wrong first candidate, whose severity is the first relevant one's rank."""
        candidates = self.texts.strings[1::2]
        for rows in self._orders:
            if place := int(self._relevant[rows].argmax()):
                facts = {"query": self.queries[rows[0]], "ranked first": candidates[rows[0]]}
                facts[f"relevant, rank {place + 1}"] = candidates[rows[place]]
                yield Case(place + 1, int(rows[0]), "", facts)

    def doubts(self) -> tuple[np.ndarray, np.ndarray]:
        """A row's doubt is the probability that it is wrongly marked as relevant or not."""
        doubt = abs(self._relevant - self.model.confidence(self.decisions))
        return doubt, doubt > 0.5

    @cached_property
    def _relevant(self) -> np.ndarray:
        return is_relevant(np.array(self.gold), self.queries)

    @cached_property
    def _orders(self) -> list[np.ndarray]:
        """Each query's rows, the best first. As in MAP, a tie counts against the model."""
        each = rows_by_key(self.queries)
        return [rows[np.lexsort((self._relevant[rows], -self.decisions[rows]))] for rows in each]


_BY_TARGET: dict[type[Target], type[Outcomes]] = {
    Classes: _ClassOutcomes,
    LabelSets: _LabelSetOutcomes,
    Scores: _ScoreOutcomes,
    Ranking: _RankingOutcomes,
}


def outcomes_for(model: Model) -> type[Outcomes]:
    """Choose the class that suits what a model predicts."""
    return _BY_TARGET[type(model.task.target)]


def _rate(marks: np.ndarray) -> float:
    return float(100 * marks.mean())


def with_known_labels(rows: Sequence[Any], known: Iterable[Any]) -> list[Any]:
    """Replace each label that stands for a `known` one by it, in classes or in sets of labels.

    A file has as text what Python may have as a number, and the two may differ in case.
    """
    exact = {label: label for label in known}
    by_key = {_key(label): label for label in exact}
    by_value = {value: label for label in exact if (value := _value(label)) is not None}

    def spelling(label: Any) -> Any:
        found = exact.get(label, by_key.get(_key(label), by_value.get(_value(label), label)))
        if isinstance(label, str) and isinstance(found, str) and label != found:
            if _key(label) != _key(found):  # as names, 1.1 and 1.10 differ
                return label
            log.warning("The label %r is taken as %r", label, found)
        return found

    own = {label: spelling(label) for label in sorted_labels(set().union(*map(labels_of, rows)))}
    return [
        tuple(sorted_labels({own[label] for label in row})) if isinstance(row, tuple) else own[row]
        for row in rows
    ]


def _key(label: Any) -> str:
    return label_key(tidy(str(label)))


def _value(label: Any) -> Any:
    try:
        return parse_score(_TRUTHS.get(_key(label), label)) if isinstance(label, str) else label
    except InputError:
        return None
