"""What a run's matrices will need, said before it starts."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import psutil

from treekernels.pipeline import resources
from treekernels.pipeline.plan import Plan
from treekernels.pipeline.stages import Key
from treekernels.pipeline.tasks import TaskPlan, read_quietly
from treekernels.utils.vectors import first_of_each


def forecast(plan: Plan, tasks: Iterable[TaskPlan], exists: Callable[[Key], bool]) -> Iterator[str]:
    """A line for each task with a matrix still to make, and a warning for what will not fit."""
    disk = 0.0
    for task in tasks:
        by_dim: dict[int | None, set[Key]] = {}  # of vectors, or None for kernel matrices
        for key in (key for model in task.trained.values() for key in plan[model].kernels):
            if (spec := plan[key].spec).output != "features" and not exists(key):
                dim = (spec.wrapper_options or plan.config["space"])["dim"]
                by_dim.setdefault(dim if spec.output == "vectors" else None, set()).add(key)
        if by_dim and not all(file.link for file in [*task.files, *task.labels] if file):
            yield f"{task.name}: the size of its matrices is not known until its texts are fetched."
            continue
        for dim, keys in by_dim.items():
            megabytes, lines = _needs(plan, task, keys, dim)
            disk += megabytes
            yield from lines
    results = next(path for path in (Path("results"), Path()) if path.exists())
    if disk > (free := shutil.disk_usage(results).free / 1e6):
        yield (
            f"Warning: the matrices need up to {_gb(disk)} of disk, and {_gb(free)} is free; "
            "make room, or use landmarks."
        )


def _needs(plan: Plan, task: TaskPlan, keys: set[Key], dim: int | None) -> tuple[float, list[str]]:
    """The most disk in MB, and what to say."""
    tables = [
        read_quietly(f, task.layout, own) for f, own in zip(task.files, task.labels, strict=False)
    ]
    train, *test = ([r.cells[roles.gold or 0] for r in table.records] for table, roles, _ in tables)
    rows = len(train) + sum(map(len, test))
    if task.subset.per_class:
        held = (task.subset.hold_out or 0) * len(train)
        train = [
            gold
            for gold, kept in zip(train, first_of_each(train, task.subset.per_class), strict=True)
            if kept
        ]
        rows = min(rows, len(train) + sum(map(len, test)) + round(held))
    columns = dim or (min(task.landmarks, len(train)) if task.landmarks else rows)
    matrix, sharded = 4 * rows * columns / 1e6, sum(plan[key].spec.can_be_sharded for key in keys)
    peak = matrix * (len(keys) + sharded / (1 + (columns == rows)))
    files, held = [file.link or "" for file in task.files], 1 if dim else task.landmarks
    jobs = plan.shards[min(keys)], plan.config["gram"]["threads"]
    computing = resources.gram_mb(files, task.shape.given, held, *jobs)
    problems = (1 if task.shape.scored else len(set(train))) * (plan.config["svm"]["folds"] + 1)
    training = resources.BASE_MB + resources.svm_mb(rows, columns, problems)
    lines = [
        f"{task.name}: {len(keys)} {'matrix' if len(keys) == 1 else 'matrices'} of {rows:,} x "
        f"{columns:,} to make. Disk: {_gb(len(keys) * matrix)}, and up to {_gb(peak)} on the way. "
        f"Memory: up to {_gb(computing)} for a Gram job, and {_gb(training)} to train."
    ]
    if training > (memory := psutil.virtual_memory().total / 1e6):
        advice = f"{'lower' if task.landmarks else 'set'} tasks.{task.name}.landmarks"
        lines.append(
            f"Warning: this machine has {_gb(memory)} of memory, too little to train on "
            f"{task.name} here; {'take fewer dimensions' if dim else advice}."
        )
    return peak, lines


def _gb(megabytes: float) -> str:
    return f"{max(megabytes / 1000, 0.1):,.1f} GB"
