"""What a model predicts: a class, a set of labels, a score, or the order of a query's candidates.

Each of the four says how it is chosen for, calibrated, summed up, and written as columns.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from treekernels.data.cells import SEPARATOR, check_separator
from treekernels.learning.calibration import fit_interval, fit_sigmoid, fit_softmax
from treekernels.learning.intervals import CROSS_VALIDATED, class_scores
from treekernels.learning.metrics import (
    CLASS_METRICS,
    RANK_METRICS,
    are_positive,
    is_relevant,
    query_scores,
)
from treekernels.learning.validation import FitRecord, GroundTruth
from treekernels.learning.weights import Weights
from treekernels.utils.errors import InputError

PREDICTED, CONFIDENCE, RANK, REASON = "predicted", "confidence", "rank", "reason"

Columns = dict[str, Any]
Confidence = Callable[[np.ndarray], np.ndarray]


class Wanted(NamedTuple):
    """The columns that the user wants of a prediction."""

    confidence: bool = False
    top: int = 1
    min_confidence: float = 0
    separator: str = SEPARATOR  # between several labels


@dataclass(frozen=True)
class Target:
    """The base class, which has what is common to labels and scores."""

    metric: str  # that is shown, unless the user names another

    metrics: ClassVar[tuple[str, ...]] = ()  # that the user may name
    role: ClassVar[str] = "label"  # of its column in a file
    section: ClassVar[str] = "svm"  # of the config, with its folds and candidates
    options: ClassVar[tuple[str, ...]] = ()  # of those that only some targets take

    def queries(self, texts: Sequence[str]) -> np.ndarray | None:
        """Each row's query, from the rows' texts, if the rows are ranked."""
        return None

    def check(self, targets: GroundTruth) -> None:
        """Refuse training rows from which nothing can be learnt."""

    def completed(self, record: FitRecord, targets: GroundTruth) -> FitRecord:
        """Add to a learner's record what follows from its held-out predictions."""
        each = class_scores(targets.gold.tolist(), record.held_out, targets.groups, CROSS_VALIDATED)
        return replace(record, classes=[*each.values()])

    def check_wanted(self, weights: Weights, wanted: Wanted) -> None:
        """Refuse columns that could not be read back."""

    def columns(
        self, weights: Weights, decisions: np.ndarray, confidence: Confidence, wanted: Wanted
    ) -> Columns:
        """The decisions as the columns of a table."""
        raise NotImplementedError


@dataclass(frozen=True)
class Classes(Target):
    """Each row has one class."""

    metric: str = "accuracy"

    metrics = CLASS_METRICS
    options = "class_weight", "per_class", "top", "min_confidence", "curves", "abstain"

    def check(self, targets: GroundTruth) -> None:
        if targets.metric == "f1" and len(set(are_positive(targets.classes))) < 2:
            raise InputError(
                "the metric f1 needs a negative class, with a name such as 0, no, false, other or "
                "not_spam, beside a positive one; rename it, or take macro_f1"
            )

    def completed(self, record: FitRecord, targets: GroundTruth) -> FitRecord:
        record.calibration = fit_softmax(record.decisions, targets)
        return super().completed(record, targets)

    def columns(
        self, weights: Weights, decisions: np.ndarray, confidence: Confidence, wanted: Wanted
    ) -> Columns:
        """The columns predicted, confidence, and for the likeliest others predicted_2 and so on."""
        chances, rows = confidence(decisions), len(decisions)
        others = np.arange(decisions.shape[1]) != decisions.argmax(axis=1)[:, None]
        columns = {}
        for place, classes in enumerate(np.lexsort((-decisions, -chances, others)).T[: wanted.top]):
            ending, own = f"_{place + 1}" * (place > 0), chances[range(rows), classes]
            labels = weights.labels[classes].astype(object)
            columns[PREDICTED + ending] = np.where(own < wanted.min_confidence, "", labels)
            if wanted.confidence:
                columns[CONFIDENCE + ending] = own
        return columns


@dataclass(frozen=True)
class LabelSets(Target):
    """Each row has any number of labels."""

    metric: str = "micro_f1"

    options = "min_confidence", "curves"

    def completed(self, record: FitRecord, targets: GroundTruth) -> FitRecord:
        record.calibration = fit_sigmoid(record.decisions, targets.one_hot > 0)
        return super().completed(record, targets)

    def check_wanted(self, weights: Weights, wanted: Wanted) -> None:
        check_separator(wanted.separator, weights.labels.tolist())

    def columns(
        self, weights: Weights, decisions: np.ndarray, confidence: Confidence, wanted: Wanted
    ) -> Columns:
        """Each cell joins a row's labels, or their probabilities in the same order."""
        labels, least, join = weights.labels.tolist(), wanted.min_confidence, wanted.separator.join
        columns: Columns = {PREDICTED: [], CONFIDENCE: []}
        for own, row in zip(weights.best(decisions), confidence(decisions), strict=True):
            kept = {label: p for label in own if (p := row[labels.index(label)]) >= least}
            columns[PREDICTED].append(join(map(str, kept)))
            columns[CONFIDENCE].append(join(f"{p:.3f}" for p in kept.values()))
        return columns if wanted.confidence else {PREDICTED: columns[PREDICTED]}


@dataclass(frozen=True)
class Scores(Target):
    """Each row has a number."""

    metric: str = "pearson"

    metrics: ClassVar[tuple[str, ...]] = ("spearman",)
    role, section = "score", "svr"
    options: ClassVar[tuple[str, ...]] = ("curves",)

    def check(self, targets: GroundTruth) -> None:
        if not np.ptp(targets.gold):
            raise InputError("the training rows all have the same score")

    def completed(self, record: FitRecord, targets: GroundTruth) -> FitRecord:
        return replace(record, calibration=fit_interval(record.decisions - targets.gold))

    def columns(
        self, weights: Weights, decisions: np.ndarray, confidence: Confidence, wanted: Wanted
    ) -> Columns:
        columns: Columns = {PREDICTED: decisions}
        if wanted.confidence:
            columns["low"], columns["high"] = confidence(decisions).T
        return columns


@dataclass(frozen=True)
class Ranking(Scores):
    """Each row is a query and a candidate, and only the order within a query counts."""

    metric: str = "map"

    metrics, options = RANK_METRICS, ()

    def queries(self, texts: Sequence[str]) -> np.ndarray:
        return np.array(texts[::2], object)

    def check(self, targets: GroundTruth) -> None:
        super().check(targets)
        assert targets.queries is not None
        if not len(query_scores("map", targets.gold, targets.gold, targets.queries)):
            raise InputError(
                "no query has candidates with different scores; the query is the first text"
            )

    def completed(self, record: FitRecord, targets: GroundTruth) -> FitRecord:
        gold, scores, queries = targets.gold, record.decisions, targets.queries
        assert queries is not None
        return replace(
            record,
            calibration=fit_sigmoid(scores, is_relevant(gold, queries)),
            ranking={metric: targets.score(scores, metric) for metric in RANK_METRICS},
            queries=len(query_scores("map", gold, scores, queries)),
            left_out="query",
        )

    def columns(
        self, weights: Weights, decisions: np.ndarray, confidence: Confidence, wanted: Wanted
    ) -> Columns:
        chances = {CONFIDENCE: confidence(decisions)} if wanted.confidence else {}
        return {PREDICTED: decisions} | chances
