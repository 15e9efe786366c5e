"""The table of learners, and what a model's name says: `lin_bow`, `svr_bow+ptk_grct`."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np

from treekernels.learning.classification import train_linear_svm, train_pair_svm, train_svm
from treekernels.learning.regression import train_nothing, train_svr
from treekernels.learning.search import SearchRecord
from treekernels.learning.weighted_sum import train_weighted_sum
from treekernels.learning.weights import (
    Classifier,
    FeatureClassifier,
    Regressor,
    Unsupervised,
    WeightedSum,
    Weights,
)
from treekernels.models.config import Config
from treekernels.models.kernels import KernelSpec, Output, kernel_spec
from treekernels.models.tasks import PAIR_CLASSES, PAIR_SCORES, TASKS, TEXT_CLASSES, Task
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


LEARNERS = {
    "svm": Learner(train_svm, Classifier, (TEXT_CLASSES,), "matrix", ("C",)),
    "linear_svm": Learner(train_linear_svm, Classifier, (TEXT_CLASSES,), "vectors", ("C",)),
    "pair_svm": Learner(
        train_pair_svm, FeatureClassifier, (PAIR_CLASSES,), "features", ("C", "gamma"), "svm"
    ),
    "svr": Learner(
        train_svr, Regressor, (PAIR_SCORES,), "features", ("C", "epsilon", "gamma"), "svr"
    ),
    "unsupervised": Learner(train_nothing, Unsupervised, (PAIR_SCORES,), "features", ()),
    "blend": Learner(
        train_weighted_sum, WeightedSum, (*TASKS.values(),), None, ("C", "epsilon"), landmarks=False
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

    @classmethod
    def of(cls, learner: str, task: Task, config: Config, tuned: bool = False) -> "Training":
        section, tuning = config["svr" if task.scored else "svm"], config["tuning"]
        grid = {key: section[key] for key in LEARNERS[learner].settings if key in section}
        if learner == "blend":
            used = ["rows", "weight", "gamma"] if task.width == 2 else ["rows", "weight"]
            grid["tuning"] = {key: tuning[key] for key in used}
            grid |= {} if task.scored else {"class_weight": [0]}
        if tuned and not task.scored:
            grid["class_weight"] = tuning["class_weight"]
        return cls(task, learner, grid, section["folds"], config["seed"])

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

    def fit(self, values: Any, targets: Any) -> tuple[Weights, SearchRecord]:
        if targets.scored and not np.ptp(targets.gold):
            raise InputError("the training pairs all have the same score")
        weights, record = LEARNERS[self.learner].train(values, targets, **self.grid)
        count = {} if values.landmarks is None else {"landmarks": len(values.landmarks)}
        return weights, record | count


class ModelSpec(NamedTuple):
    name: str
    kernels: list[KernelSpec]
    training: Training


def model_spec(name: str, task: Task, config: Config) -> ModelSpec:
    if combined := config["combinations"].get(name):
        kernels = [kernel_spec(each, task, config) for each in combined]
        return ModelSpec(name, kernels, Training.of("blend", task, config, tuned=True))
    if name in ("selected", "selected_ppmi"):
        raise InputError(f"{name} is a run's best model; scores.tsv says which it stands for")
    prefix, _, rest = name.partition("_")
    if not prefix or prefix not in {learner.prefix for learner in LEARNERS.values()}:
        prefix, rest = "", name
    own = {key: each for key, each in LEARNERS.items() if task in each.tasks and each.takes}
    if prefix not in {learner.prefix for learner in own.values()}:
        right = LEARNERS[task.learner].prefix
        hint = f"write {right}_..." if right else f"leave out {prefix}_"
        raise InputError(f"{name!r} is no model for {task.rows}; {hint}")
    try:
        kernels = [kernel_spec(each, task, config) for each in rest.split("+")]
    except InputError:
        if close := get_close_matches(name, config["combinations"], n=1, cutoff=0.8):
            raise InputError(f"unknown model {name!r}; did you mean {close[0]!r}?") from None
        raise
    if len(kernels) > 1 and not prefix:
        raise InputError(f"{name!r} is a sum of kernels; list them under 'combinations'")
    for key, learner in own.items():
        if learner.prefix == prefix and all(each.output == learner.takes for each in kernels):
            return ModelSpec(
                name, kernels, Training.of(key, task, config, name.startswith("tuned_"))
            )
    raise InputError(
        f"{name!r} has kernels that its learner cannot take; put it under 'combinations'"
    )
