"""What a run's matrices will need, said before it starts."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from treekernels.files import numbered_lines
from treekernels.pipeline import demands


class Matrices(NamedTuple):
    """Those of one task."""

    task: str
    files: Sequence[str]  # its training and test texts
    paths: Sequence[str]
    shards: int
    landmarks: int | None


def forecast(tasks: Sequence[Matrices]) -> Iterator[str]:
    """A line for each task with a matrix still to make, and a warning for what will not fit."""
    all_disk = 0.0
    for task, files, paths, shards, landmarks in tasks:
        if not (missing := sum(not Path(path).exists() for path in paths)):
            continue
        if not all(Path(file).is_file() for file in files):
            yield f"{task}: the size of its matrices is not known until its texts are fetched."
            continue
        train, test = (sum(1 for _ in numbered_lines(file, latin1=True)) for file in files)
        rows, columns = train + test, min(landmarks, train) if landmarks else None
        matrix_mb = 4 * rows * (columns or rows) / 1e6
        disk, shard_disk = missing * matrix_mb, missing * matrix_mb / (1 if columns else 2)
        computing, training = demands.matrix_memory(files, rows, columns, shards)
        all_disk += disk + shard_disk
        yield (
            f"{task}: {missing} {'matrix' if missing == 1 else 'matrices'} of {rows:,} x "
            f"{columns or rows:,} to make. Disk: {_gb(disk)}, and up to {_gb(shard_disk)} for "
            f"shards meanwhile. Memory: up to {_gb(computing)} for a Gram job, and "
            f"{_gb(training)} to train."
        )
        if training > (memory := psutil.virtual_memory().total / 1e6):
            advice = "lower" if landmarks else "set"
            yield (
                f"Warning: this machine has {_gb(memory)} of memory, too little to train on "
                f"{task} here; {advice} tasks.{task}.landmarks."
            )
    results = next(path for path in (Path("results"), Path()) if path.exists())
    if all_disk > (free := shutil.disk_usage(results).free / 1e6):
        yield (
            f"Warning: the matrices need up to {_gb(all_disk)} of disk, and {_gb(free)} is free; "
            "make room, or use landmarks."
        )


def _gb(megabytes: float) -> str:
    return f"{max(megabytes / 1000, 0.1):,.1f} GB"
