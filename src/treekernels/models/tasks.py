"""The kinds of task: what a row is, what is predicted, and what a model does by default."""

from typing import NamedTuple

from treekernels.trees.forms import any_tree
from treekernels.trees.tree import Tree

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
    scored: bool  # else a row has a class
    metric: str
    learner: str  # the default
    baseline: str  # the model of that learner on bags of words
    kernels: tuple[str, ...]  # the default
    forms: tuple[str, str]  # for a kernel that comes without one: plain, and compositional
    most_exact_rows: int  # beyond which "auto" takes landmarks
    auto_landmarks: int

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
TASKS = {task.name: task for task in (TEXT_CLASSES, PAIR_SCORES, PAIR_CLASSES)}


def task_for(pairs: bool, scored: bool) -> Task:
    return next(t for t in TASKS.values() if (t.width, t.scored) == (1 + pairs, scored))
