"""The table of learners, and how a model's weights are learnt."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from treekernels.learning.calibration import score_confidence
from treekernels.learning.classification import train_linear_svm, train_pair_svm, train_svm
from treekernels.learning.ranking import RANK_METRICS, query_scores
from treekernels.learning.regression import train_nothing, train_svr
from treekernels.learning.ridge import train_ridge
from treekernels.learning.scores import CLASS_METRICS
from treekernels.learning.search import SearchRecord
from treekernels.learning.units import train_in_units
from treekernels.learning.weighted_sum import train_weighted_sum
from treekernels.learning.weights import (
    Classifier,
    FeatureClassifier,
    LabelSets,
    Regressor,
    Unsupervised,
    WeightedSum,
    Weights,
)
from treekernels.models.config import Config
from treekernels.models.kernels import Output
from treekernels.models.tasks import (
    LABEL_SETS,
    ONE_TARGET,
    PAIR_CLASSES,
    PAIR_SCORES,
    RANKING,
    RELATIONS,
    TEXT_CLASSES,
    Task,
)
from treekernels.utils.errors import InputError


class Learner(NamedTuple):
    train: Callable[
        ..., tuple[Any, SearchRecord]
    ]  # of Values, Targets, and each setting's candidates
    weights: type[Weights]
    tasks: tuple[Task, ...]
    takes: Output | None  # from each kernel; None is anything
    settings: tuple[str, ...]  # the keys of the config's section `svm`, or for scores `svr`
    prefix: str = ""  # of its models' names, before the kernels'
    landmarks: bool = True  # whether it can learn from them
    # Whether it sums kernels by their shares, takes them as a `Summable`, and needs no folds.
    leaves_one_out: bool = False


_SINGLE, _SCORED_PAIRS = (TEXT_CLASSES, RELATIONS), (PAIR_SCORES, RANKING)
_RIDGE = Learner(train_ridge, WeightedSum, ONE_TARGET, "matrix", (), "ridge", leaves_one_out=True)

LEARNERS = {
    "svm": Learner(train_svm, Classifier, _SINGLE, "matrix", ("C",)),
    "linear_svm": Learner(train_linear_svm, Classifier, _SINGLE, "vectors", ("C",)),
    "pair_svm": Learner(
        train_pair_svm, FeatureClassifier, (PAIR_CLASSES,), "features", ("C", "gamma"), "svm"
    ),
    "svr": Learner(
        train_svr, Regressor, _SCORED_PAIRS, "features", ("C", "epsilon", "gamma"), "svr"
    ),
    "unsupervised": Learner(train_nothing, Unsupervised, _SCORED_PAIRS, "features", ()),
    "ridge": _RIDGE,
    "set_ridge": _RIDGE._replace(weights=LabelSets, tasks=(*LABEL_SETS.values(),)),
    "blend": Learner(
        train_weighted_sum, WeightedSum, ONE_TARGET, None, ("C", "epsilon"), landmarks=False
    ),
}


class Training(NamedTuple):
    """How a model's weights are learnt."""

    task: Task
    learner: str
    grid: dict[str, Any]
    folds: int
    seed: int
    landmarks: int | str | None = None  # a count, or "auto"
    metric: str | None = None  # to choose by
    class_weight: Any = None  # as in scikit-learn
    label_names: bool = False  # whether the classes' names are rows too

    @classmethod
    def of(cls, learner: str, task: Task, config: Config, tuned: bool = False) -> "Training":
        section, tuning = config["svr" if task.scored else "svm"], config["tuning"]
        grid = {key: section[key] for key in LEARNERS[learner].settings if key in section}
        if learner == "blend":
            used = ["rows", "weight", "gamma"] if task.width == 2 else ["rows", "weight"]
            grid["tuning"] = {key: tuning[key] for key in used}
            grid |= {} if task.scored else {"class_weight": [0]}
        if task.scored and grid:
            grid["relative"] = section["relative"]
        if tuned and not task.scored:
            grid["class_weight"] = tuning["class_weight"]
        return cls(task, learner, grid, section["folds"], config["seed"]).with_metric(None)

    @classmethod
    def ridge(
        cls, task: Task, config: Config, shares: dict[str, float], **candidates: float
    ) -> "Training":
        learner = next(k for k, v in LEARNERS.items() if v.leaves_one_out and task in v.tasks)
        grid = config["ridge"] | {"shares": shares, "candidates": candidates}
        return cls.of(learner, task, config)._replace(grid=grid)

    @property
    def leaves_one_out(self) -> bool:
        return LEARNERS[self.learner].leaves_one_out

    @property
    def takes_vectors(self) -> bool:
        return LEARNERS[self.learner].takes == "vectors"

    @property
    def modules(self) -> list[str]:
        """Where its learner's code is."""
        return [LEARNERS[self.learner].train.__module__]

    def with_landmarks(self, landmarks: int | str | None) -> "Training":
        if landmarks is not None and not LEARNERS[self.learner].landmarks:
            if landmarks != "auto":
                raise InputError("a combination or a learning curve cannot take landmarks")
            landmarks = None
        needless = self.takes_vectors or not self.grid
        return self._replace(landmarks=None if needless else landmarks)

    def with_metric(self, metric: str | None) -> "Training":
        task = self.task
        if metric and metric not in RANK_METRICS * task.ranked + CLASS_METRICS * task.has_classes:
            raise InputError(f"the metric {metric} is not for {task.rows}")
        # Others go by their learner's own: accuracy, macro-F1 or the squared error.
        return self._replace(metric=metric or (task.metric if task == RELATIONS else None))

    def fit(self, values: Any, targets: Any) -> tuple[Weights, SearchRecord]:
        train, gold, queries = LEARNERS[self.learner].train, targets.gold, targets.queries
        if targets.scored and not np.ptp(gold):
            raise InputError("the training rows all have the same score")
        if queries is not None and not len(query_scores("map", gold, gold, queries)):
            raise InputError(
                "no query has candidates with different scores; the query is the first text"
            )
        if targets.scored and self.grid:
            weights, record = train_in_units(train, values, targets, **self.grid)
            record |= score_confidence(np.array(record["held_out"]), targets)
        else:
            weights, record = train(values, targets, **self.grid)
        count = {} if values.landmarks is None else {"landmarks": len(values.landmarks)}
        return weights, record | count
