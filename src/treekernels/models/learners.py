"""The table of learners, and what a model's name says: `lin_bow`, `svr_bow+ptk_grct`."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np

from treekernels.learning.classification import train_linear_svm, train_pair_svm, train_svm
from treekernels.learning.regression import train_nothing, train_svr
from treekernels.learning.ridge import train_ridge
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
from treekernels.models.config import Config, default_config
from treekernels.models.kernels import KernelSpec, Output, kernel_spec
from treekernels.models.tasks import PAIR_CLASSES, PAIR_SCORES, TASKS, TEXT_CLASSES, Task
from treekernels.space.onnx_bert import ENGLISH, MULTILINGUAL
from treekernels.utils.errors import InputError

AUTO = "auto"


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
    on_demand: bool = False  # whether it takes a `Summable` for its values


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
    "ridge": Learner(
        train_ridge, WeightedSum, (TEXT_CLASSES,), "matrix", (), "ridge", on_demand=True
    ),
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
    metric: str | None = None  # to choose by, among classes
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
        if tuned and not task.scored:
            grid["class_weight"] = tuning["class_weight"]
        return cls(task, learner, grid, section["folds"], config["seed"])

    @classmethod
    def ridge(cls, config: Config, shares: dict[str, float], **candidates: float) -> "Training":
        grid = config["ridge"] | {"shares": shares, "candidates": candidates}
        return cls.of("ridge", TEXT_CLASSES, config)._replace(grid=grid)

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
    encoder: str | None = None  # if it is not the config's `encoder.model`


def model_spec(name: str, task: Task, config: Config) -> ModelSpec:
    if combined := config["combinations"].get(name):
        kernels = [kernel_spec(each, task, config) for each in combined]
        return ModelSpec(name, kernels, Training.of("blend", task, config, tuned=True))
    if name == AUTO:
        return auto_spec(task, config, config["auto"]["shares"], config["auto"]["candidates"])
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
        listed = config["combinations"].get(rest) if prefix == "ridge" else None
        kernels = [kernel_spec(each, task, config) for each in listed or rest.split("+")]
    except InputError:
        if close := get_close_matches(name, config["combinations"], n=1, cutoff=0.8):
            raise InputError(f"unknown model {name!r}; did you mean {close[0]!r}?") from None
        raise
    if len(kernels) > 1 and not prefix:
        raise InputError(f"{name!r} is a sum of kernels; list them under 'combinations'")
    for key, learner in own.items():
        if learner.prefix == prefix and all(each.output == learner.takes for each in kernels):
            training = Training.of(key, task, config, name.startswith("tuned_"))
            if key == "ridge":
                kernels = list({each.name: each for each in kernels}.values())
                training = Training.ridge(config, {each.name: 1.0 for each in kernels})
            return ModelSpec(name, kernels, training)
    raise InputError(
        f"{name!r} has kernels that its learner cannot take; put it under 'combinations'"
    )


def auto_spec(task: Task, config: Config, *sections: dict[str, float]) -> ModelSpec:
    """Ridge regression on the kernels that have a share, and then on the candidates for one."""
    if task != TEXT_CLASSES:
        raise InputError(f"{AUTO} is a model for {TEXT_CLASSES.rows}, not for {task.rows}")
    shares, candidates = ({k: v for k, v in section.items() if v} for section in sections)
    if not shares:
        raise InputError("config key 'auto': no kernel has a share")
    rows = config["ridge"]["rows"]
    kernels = [
        kernel_spec(name, task, config)._replace(sample=rows) for name in shares | candidates
    ]
    if other := next((each.name for each in kernels if each.output != "matrix"), None):
        raise InputError(f"config key 'auto': {other} gives vectors, and no matrix")
    training = Training.ridge(config, shares, **candidates)
    encoder, named = config["auto"]["encoder"], config["encoder"]["model"]
    if not encoder and named == default_config()["encoder"]["model"]:
        encoder = ENGLISH if config["language"] == "en" else MULTILINGUAL
    label_names = config["auto"]["label_names"]
    return ModelSpec(AUTO, kernels, training._replace(label_names=label_names), encoder)
