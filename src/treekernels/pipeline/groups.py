"""The jobs that take less time than a cluster needs to start one, and so share a submission.

A group asks for its memory before its later jobs' inputs exist, so those ask for the least. Only
what surely fits in that is small.
"""

from collections.abc import Iterable, Iterator

from treekernels.pipeline import resources
from treekernels.pipeline.plan import Plan
from treekernels.pipeline.stages import Key
from treekernels.pipeline.tasks import TaskPlan, read_quietly

MOST_ROWS = 7000
MOST_TREES = 8  # MB
_KNOWN = {"nltk", "msrvid"}  # the ways to unpack an input that give only small tasks
_QUICK = {"svm", "linear_svm", "pair_svm", "svr"}  # the others also search the kernels' shares


def small_stages(plan: Plan, tasks: Iterable[TaskPlan]) -> Iterator[Key]:
    """Kernels and models. A kernel whose shards the user has asked for keeps them apart."""
    for task in (task for task in tasks if _is_small(plan, task)):
        for key in task.trained.values():
            if (model := plan[key]).training.learner in _QUICK:
                yield key
            yield from (k for k in model.kernels if plan.shards[k] == 1 and not plan[k].encodings)


def _is_small(plan: Plan, task: TaskPlan) -> bool:
    if fetched := [file for file in [*task.files, *task.labels] if file and not file.link]:
        return fetched == task.files and all(plan[f.input or ""].unpack in _KNOWN for f in fetched)
    if resources.trees_mb([file.link or "" for file in task.files], task.shape.given) > MOST_TREES:
        return False
    each = zip(task.files, task.labels, strict=False)
    tables = (read_quietly(file, task.layout, labels)[0] for file, labels in each)
    return sum(1 for table in tables for _ in table.records) <= MOST_ROWS
