"""The table of learners, and how a model's weights are learnt."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from treekernels.learning.classification import train_pair_svm, train_svm
from treekernels.learning.regression import train_in_units, train_nothing, train_svr
from treekernels.learning.ridge import train_ridge
from treekernels.learning.validation import FitRecord, GroundTruth
from treekernels.learning.weighted_sum import train_weighted_sum
from treekernels.learning.weights import Weights
from treekernels.models.registry import Output, Part
from treekernels.models.targets import Classes, Scores, Target
from treekernels.models.tasks import Task
from treekernels.utils.errors import InputError
from treekernels.utils.vectors import draw_rows


class Learner(NamedTuple):
    """An entry of the table: a training function, and the models and tasks that it serves."""

    train: Callable[..., tuple[Any, FitRecord]]  # of the values, the truth and the candidates
    prefix: str | None  # of its models' names; "" for a kernel's name alone
    takes: Output | None  # from each kernel; None is anything
    targets: tuple[type[Target], ...]
    widths: tuple[int, ...] = (1, 2)  # texts in a row
    settings: tuple[str, ...] = ()  # its keys in the config's section `svm`, or for scores `svr`

    def suits(self, task: Task) -> bool:
        return task.width in self.widths and isinstance(task.target, self.targets)


LEARNERS = {
    "svm": Learner(train_svm, "", "matrix", (Classes,), (1,), ("C",)),
    "linear_svm": Learner(train_svm, "", "vectors", (Classes,), (1,), ("C",)),
    "pair_svm": Learner(train_pair_svm, "svm", "features", (Classes,), (2,), ("C", "gamma")),
    "svr": Learner(train_svr, "svr", "features", (Scores,), (2,), ("C", "epsilon", "gamma")),
    "unsupervised": Learner(train_nothing, "", "features", (Scores,), (2,)),
    "ridge": Learner(train_ridge, "ridge", "matrix", (Target,)),
    "blend": Learner(train_weighted_sum, None, None, (Classes, Scores), settings=("C", "epsilon")),
}


class Training(NamedTuple):
    """How a model's weights are learnt."""

    task: Task
    learner: str
    grid: dict[str, Any]  # the learner's keyword arguments, mostly lists of candidates
    folds: int
    seed: int
    landmarks: int | str | None = None  # a count, or "auto"
    metric: str | None = None  # to choose by, in place of the learner's own
    class_weight: Any = None  # as in scikit-learn
    label_names: bool = False  # whether the classes' names are rows too
    abstain: float | None = None  # the share of ordinary rows whose answers may be withheld
    familiar: dict[str, float] = {}  # the kernels' shares in a row's familiarity, if not the sum's
    class_names: Any = None  # by label, for labels that are not their classes' names
    exact_tokens: int | None = None  # with more in its texts, landmarks "auto" is the linear form
    word_weights: bool = False  # whether the word kernels may learn how much each word counts

    @property
    def learns(self) -> bool:
        """Whether anything is learnt. If not, the kernel's value is the prediction."""
        return self.learner != "unsupervised"

    @property
    def leaves_one_out(self) -> bool:
        """Whether it needs no folds, and takes its kernels as a `Summable`."""
        return self.learner == "ridge"

    @property
    def takes_vectors(self) -> bool:
        """Whether parts that give vectors get weights for those, and are compared with no rows."""
        return LEARNERS[self.learner].takes is not None

    def compared(self, parts: Iterable[Part]) -> list[Part]:
        """The parts that compare a row with training rows, which the model must therefore keep."""
        others = "features", "vectors" if self.takes_vectors else ""
        return [part for part in parts if part.output not in others]

    @property
    def modules(self) -> list[str]:
        """The table's entry and the modules whose edits invalidate a model that was trained so."""
        functions = [LEARNERS[self.learner].train, *[train_in_units] * self.task.scored]
        return [__name__, f"{__name__}:{self.learner}", *(each.__module__ for each in functions)]

    def with_landmarks(self, landmarks: int | str | None) -> "Training":
        """A copy that uses these landmarks, if its learner has any use for them."""
        if self.learner == "blend" and landmarks not in (None, "auto"):
            raise InputError("a combination or a learning curve cannot take landmarks")
        needless = not self.learns or self.learner in ("blend", "linear_svm")
        return self._replace(landmarks=None if needless else landmarks)

    def landmark_rows(self, rows: int) -> np.ndarray | None:
        """Which of so many training rows are landmarks, or None if the kernel is exact."""
        assert not isinstance(self.landmarks, str), "`sized` settles that"
        return None if self.landmarks is None else draw_rows(rows, self.landmarks, self.seed)

    def streams(self, rows: int) -> bool:
        """Whether ridge regression on so many rows is left to the linear learner."""
        return isinstance(self.landmarks, int) and rows > min(self.landmarks, self.grid["rows"])

    def fit(self, values: Any, targets: GroundTruth) -> tuple[Weights, FitRecord]:
        """Learn the weights from the kernels' values, and record the held-out results."""
        train, target = LEARNERS[self.learner].train, self.task.target
        target.check(targets)
        if not self.learns:
            return train(values, targets, **self.grid)
        if targets.scored:
            weights, record = train_in_units(train, values, targets, **self.grid)
        else:
            weights, record = train(values, targets, **self.grid)
        examples = targets.examples
        record.rows, record.groups = len(examples.gold), int(examples.groups.max()) + 1
        record.dimensions = len(getattr(weights, "linear", ()))
        if values.landmarks is not None and (len(weights.columns) or not record.dimensions):
            record.landmarks = len(values.landmarks)
        return weights, target.completed(record, examples)
