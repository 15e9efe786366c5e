"""The kinds of task: what a row is, what is predicted, and what a model does by default."""

from typing import Any, NamedTuple

from treekernels.data.rows import Shape
from treekernels.trees.forms import any_tree
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError

KERNEL_FOR_FORM = {
    "clct": "csptk_sum_clct",
    "cgrct": "csptk_sum_cgrct",
    "lct": "sptk_lct",
    "grct": "sptk_grct",
    "loct": "sptk_loct",
}
_FORM_FOR_ROOT = {"COMP": "clct", "LEX": "lct", "SYNT": "grct"}


class Task(NamedTuple):
    name: str  # as stored models have it
    rows: str  # as messages call them
    width: int  # texts in a row
    scored: bool  # else a row has labels
    metric: str
    learner: str  # the default
    baseline: str  # a model of that learner on words alone
    kernels: tuple[str, ...]  # the default
    forms: tuple[str, str]  # for a kernel that comes without one: plain, and compositional
    most_exact_rows: int  # beyond which "auto" takes landmarks
    auto_landmarks: int
    entities: bool = False  # whether each text has two
    sets: bool = False  # whether a row has any number of labels
    ranked: bool = False  # whether a pair is a query and a candidate

    @property
    def has_classes(self) -> bool:
        return not (self.scored or self.sets)

    def default_kernels(self, example: object) -> list[str]:
        """Where trees are given, their names or their nodes say what suits them."""
        if isinstance(example, dict):
            if all(name.rpartition("_")[2] in example for name in self.kernels):
                return list(self.kernels)
            if known := [name for form, name in KERNEL_FOR_FORM.items() if form in example]:
                return known[:1]
            example = any_tree(example)
        if isinstance(example, Tree):
            return [KERNEL_FOR_FORM.get(_FORM_FOR_ROOT.get(example.kind, ""), "ptk_lct")]
        return list(self.kernels)


TEXT_CLASSES = Task(
    name="text classifier",
    rows="texts with classes",
    width=1,
    scored=False,
    metric="accuracy",
    learner="svm",
    baseline="lin_bow",
    kernels=("csptk_sum_clct",),
    forms=("lct", "clct"),
    most_exact_rows=15_000,  # that Gram matrix takes 0.9 GB
    auto_landmarks=2_000,
)
PAIR_SCORES = Task(
    name="pair regressor",
    rows="pairs with scores",
    width=2,
    scored=True,
    metric="pearson",
    learner="svr",
    baseline="svr_bow",
    kernels=("ptk_grct", "csptk_dilation_cgrct"),
    forms=("grct", "cgrct"),
    # With so few features, a few hundred landmarks are as good as all rows, and much faster.
    most_exact_rows=1_000,
    auto_landmarks=300,
)
PAIR_CLASSES = PAIR_SCORES._replace(
    name="pair classifier",
    rows="pairs with classes",
    scored=False,
    metric="accuracy",
    learner="pair_svm",
    baseline="svm_bow",
)

_RIDGE: dict[str, Any] = {"learner": "ridge", "baseline": "ridge_ngrams"}
_PAIR_RIDGE: dict[str, Any] = _RIDGE | {"baseline": "ridge_word_edits"}

TEXT_SCORES = TEXT_CLASSES._replace(
    name="text regressor", rows="texts with scores", scored=True, metric="pearson", **_RIDGE
)
RELATIONS = TEXT_CLASSES._replace(
    name="relation classifier", rows="relations", entities=True, metric="relation_f1", **_RIDGE
)
RANKING = PAIR_SCORES._replace(
    name="ranker", rows="queries with candidates", ranked=True, metric="map", **_PAIR_RIDGE
)


def _with_sets(task: Task, rows: str) -> Task:
    return task._replace(
        name=f"{task.name} of label sets",
        rows=f"{rows} with sets of labels",
        sets=True,
        metric="micro_f1",
        learner="set_ridge",
        baseline=(TEXT_SCORES if task.width == 1 else RANKING).baseline,
    )


LABEL_SETS = {
    task: _with_sets(task, rows)
    for task, rows in {TEXT_CLASSES: "texts", RELATIONS: "relations", PAIR_CLASSES: "pairs"}.items()
}
WITH_SVMS = TEXT_CLASSES, PAIR_SCORES, PAIR_CLASSES  # whose estimators default to the paper's
ONE_TARGET = *WITH_SVMS, TEXT_SCORES, RELATIONS, RANKING
TASKS = {task.name: task for task in (*ONE_TARGET, *LABEL_SETS.values())}


def task_for(shape: Shape) -> Task:
    for task in TASKS.values():
        own = Shape(
            task.width == 2, task.scored, shape.given, task.entities, task.sets, task.ranked
        )
        if own == shape:
            return task
    raise InputError(f"no model learns from {shape}")
