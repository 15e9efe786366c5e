"""What a run's matrices will need, said before it starts."""

import shutil
from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from treekernels.pipeline import demands
from treekernels.pipeline.tasks import Task, read_quietly


class Matrices(NamedTuple):
    """Those of one task."""

    task: Task
    sharded: Mapping[str, bool]  # by path
    shards: int
    threads: int
    folds: int
    dim: int | None = None  # if they hold vectors


def forecast(planned: Sequence[Matrices], outdated: Container[str]) -> Iterator[str]:
    """A line for each task with a matrix still to make, and a warning for what will not fit."""
    disk, unknown = 0.0, dict[str, None]()
    for matrices in planned:
        task = matrices.task
        paths = [path for path in matrices.sharded if path in outdated or not Path(path).exists()]
        if paths and not all(Path(file).is_file() for file in task.files.values()):
            unknown[task.name] = None
        elif paths:
            megabytes, lines = _needs(matrices, paths)
            disk += megabytes
            yield from lines
    for name in unknown:
        yield f"{name}: the size of its matrices is not known until its texts are fetched."
    results = next(path for path in (Path("results"), Path()) if path.exists())
    if disk > (free := shutil.disk_usage(results).free / 1e6):
        yield (
            f"Warning: the matrices need up to {_gb(disk)} of disk, and {_gb(free)} is free; "
            "make room, or use landmarks."
        )


def _needs(matrices: Matrices, paths: Sequence[str]) -> tuple[float, list[str]]:
    """The most disk in MB, and what to say."""
    task, files = matrices.task, list(matrices.task.files.values())
    train, *test = (_labels(file, task) for file in files)
    rows = len(train) + sum(map(len, test))
    columns = matrices.dim or (min(task.landmarks, len(train)) if task.landmarks else rows)
    matrix = 4 * rows * columns / 1e6
    shards = sum(matrices.sharded[path] for path in paths) * matrix / (1 + (columns == rows))
    held = 1 if matrices.dim else task.landmarks  # trees, at a time
    computing = demands.gram_mb(files, task.shape.given, held, matrices.shards, matrices.threads)
    problems = (1 if task.shape.scored else len(set(train))) * (matrices.folds + 1)
    training = demands.BASE_MB + demands.svm_mb(rows, columns, problems)
    lines = [
        f"{task.name}: {len(paths)} {'matrix' if len(paths) == 1 else 'matrices'} of {rows:,} x "
        f"{columns:,} to make. Disk: {_gb(len(paths) * matrix)}, and up to "
        f"{_gb(len(paths) * matrix + shards)} on the way. Memory: up to {_gb(computing)} for a "
        f"Gram job, and {_gb(training)} to train."
    ]
    if training > (memory := psutil.virtual_memory().total / 1e6):
        advice = f"{'lower' if task.landmarks else 'set'} tasks.{task.name}.landmarks"
        lines.append(
            f"Warning: this machine has {_gb(memory)} of memory, too little to train on "
            f"{task.name} here; {'take fewer dimensions' if matrices.dim else advice}."
        )
    return len(paths) * matrix + shards, lines


def _labels(file: str, task: Task) -> list[str]:
    table, roles = read_quietly(file, task.layout)
    return [record.cells[roles.gold or 0] for record in table.records]


def _gb(megabytes: float) -> str:
    return f"{max(megabytes / 1000, 0.1):,.1f} GB"
