"""What a run works out from its plan before any job starts.

That is the optional packages that it needs, the disk and memory that its word space and its
matrices will take, and the jobs that can share a submission to a cluster.
"""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from itertools import compress
from pathlib import Path

import psutil

from treekernels.data.table import names_in
from treekernels.encoders.transformer import needs_torch
from treekernels.models.config import Config
from treekernels.pipeline import resources
from treekernels.pipeline.plan import Plan, links_of
from treekernels.pipeline.runs import PROJECT
from treekernels.pipeline.stages import Key
from treekernels.pipeline.tasks import TaskPlan
from treekernels.pipeline.user_files import file_behind
from treekernels.space.chunks import estimated_tokens
from treekernels.utils.vectors import first_of_each

MISSING_EXTRAS = 78  # the exit status on which ./run installs them
_MODULES_OF_EXTRA = {
    "stanza": ("stanza", "torch"),
    "contextual": ("transformers", "torch"),
    "parquet": ("pyarrow",),
}

LARGE_CORPUS = 50  # million tokens, from which a word space is worth a forecast
SMALL_ROWS = 7000  # the most that a small task has
_QUICK_LEARNERS = {"svm", "linear_svm", "pair_svm", "svr"}  # the others also search for shares


def extras_to_plan(config: Config) -> list[str]:
    """The extras without which the tasks' files cannot be read."""
    tasks = filter(None, config["tasks"].values())
    given = (task.get(key) or () for task in tasks for key in ("format", "train", "test"))
    names = (name.lower() for each in given for name in names_in(each))
    return ["parquet"] * any(name.rpartition(".")[2] == "parquet" for name in names)


def extras_to_run(plan: Plan) -> list[str]:
    """The extras of the parser and the encoders that the planned jobs use."""
    stanza = plan.used("parser") and plan[plan.parser].library == "stanza"
    return ["stanza"] * bool(stanza) + ["contextual"] * any(map(needs_torch, plan.encoders))


def require_extras(extras: Iterable[str]) -> None:
    """End the run if an extra is not installed. ./run learns which from a file that it names."""
    missing = ",".join(x for x in extras if not all(map(find_spec, _MODULES_OF_EXTRA[x])))
    if not missing:
        return
    if file := os.environ.get("TREEKERNELS_MISSING_EXTRAS"):
        Path(file).write_text(missing)
    else:
        editable = "-e " * (PROJECT / "pyproject.toml").exists()
        print(
            "Error: this config needs packages that are not installed; in the project's folder, "
            f'run: pip install {editable}".[{missing}]"',
            file=sys.stderr,
        )
    sys.exit(MISSING_EXTRAS)


def forecast(plan: Plan, tasks: Iterable[TaskPlan], exists: Callable[[Key], bool]) -> Iterator[str]:
    """A line for a large corpus and for each task's matrices, and warnings of what will not fit."""
    disk, lines = _space_needs(plan, exists)
    advice = "take less of the corpus" if lines else "use landmarks"
    yield from lines
    for task in tasks:
        by_dim: dict[int | None, set[Key]] = {}  # of vectors, or None for kernel matrices
        for key in (key for model in task.trained.values() for key in plan[model].stored_kernels):
            if (spec := plan[key].spec).output != "features" and not exists(key):
                dim = (spec.wrapper_options or plan.config["space"])["dim"]
                by_dim.setdefault(dim if spec.output == "vectors" else None, set()).add(key)
        if by_dim and not task.is_at_hand:
            yield f"{task.name}: the size of its matrices is not known until its texts are fetched."
            continue
        for dim, keys in by_dim.items():
            megabytes, lines = _needs(plan, task, keys, dim)
            disk += megabytes
            yield from lines
    results = next(path for path in (Path("results"), Path()) if path.exists())
    if disk > (free := shutil.disk_usage(results).free / 1e6):
        yield (
            f"Warning: the run needs up to {_gb(disk)} of disk, and {_gb(free)} is free; "
            f"make room, or {advice}."
        )


def _space_needs(plan: Plan, exists: Callable[[Key], bool]) -> tuple[float, list[str]]:
    """The peak disk use in MB of a word space from a large corpus, and the lines about it."""
    if not plan.used("corpus") or not plan.used("space") or exists(plan.space):
        return 0, []
    space, files = plan[plan.space], list(map(file_behind, links_of(plan[plan.corpus].files)))
    if not files or (tokens := estimated_tokens(files) / 1e6) < LARGE_CORPUS:
        return 0, []
    counting, shards = plan[space.counts], plan.shards[space.counts]
    counts = 8 * resources.filled_cells(tokens, counting.window)
    in_shards = 8 * shards * resources.filled_cells(tokens / shards, counting.window)
    words = 0.03 * (tokens / counting.min_count) ** 0.6  # millions
    ranks, to_count = 4 * tokens * (not exists(plan.corpus)), not exists(space.counts)
    kept = to_count * (ranks + counts) + 4 * words * space.svd["dim"]
    peak = max(kept, to_count * max(2 * ranks, kept + in_shards))
    # Half of a request is its margin, and the counts, which are only mapped.
    memory = resources.svd_work(counts, words, space.svd["dim"]).megabytes / 2
    lines = [
        f"The word space: roughly {float(f'{tokens:.1g}'):,.0f} million tokens. Disk: {_gb(kept)}, "
        f"and up to {_gb(peak)} on the way. Memory: about {_gb(memory)} for the SVD."
    ]
    advice = "lower space.features, or raise space.min_count"
    return peak, lines + _memory_warning(memory, "for the SVD", advice)


def _memory_warning(needed: float, work: str, advice: str) -> list[str]:
    memory = psutil.virtual_memory().total / 1e6
    line = f"Warning: this machine has {_gb(memory)} of memory, too little {work} here; {advice}."
    return [line] * (needed > memory)


def _needs(plan: Plan, task: TaskPlan, keys: set[Key], dim: int | None) -> tuple[float, list[str]]:
    """The peak disk use of a task's matrices in MB, and the lines that describe their needs."""
    train, *test = task.gold_cells
    rows = len(train) + sum(map(len, test))
    if task.subset.per_class:
        held = (task.subset.hold_out or 0) * len(train)
        train = list(compress(train, first_of_each(train, task.subset.per_class)))
        rows = min(rows, len(train) + sum(map(len, test)) + round(held))
    columns = dim or (min(task.landmarks, len(train)) if task.landmarks else rows)
    matrix, sharded = 4 * rows * columns / 1e6, sum(plan[key].spec.can_be_sharded for key in keys)
    peak = matrix * (len(keys) + sharded / (1 + (columns == rows)))
    work = resources.kernel_work(
        task.trees_mb, 1 if dim else task.landmarks, plan.shards[min(keys)]
    )
    computing = resources.request(work, plan.config["gram"]["threads"]).mem_mb
    problems = (1 if task.shape.scored else len(set(train))) * (plan.config["svm"]["folds"] + 1)
    training = resources.BASE_MB + resources.svm_mb(rows, columns, problems)
    lines = [
        f"{task.name}: {len(keys)} {'matrix' if len(keys) == 1 else 'matrices'} of {rows:,} x "
        f"{columns:,} to make. Disk: {_gb(len(keys) * matrix)}, and up to {_gb(peak)} on the way. "
        f"Memory: up to {_gb(computing)} for a Gram job, and {_gb(training)} to train."
    ]
    landmarks = f"{'lower' if task.landmarks else 'set'} tasks.{task.name}.landmarks"
    advice = "take fewer dimensions" if dim else landmarks
    return peak, lines + _memory_warning(training, f"to train on {task.name}", advice)


def _gb(megabytes: float) -> str:
    return f"{max(megabytes / 1000, 0.1):,.1f} GB"


def small_stages(plan: Plan, tasks: Iterable[TaskPlan]) -> Iterator[Key]:
    """The kernels and models whose jobs take less time than a cluster needs to start one.

    A group asks for its memory before its later jobs' inputs exist, so those ask for the least, and
    must surely fit in that. A kernel in several shards keeps them apart.
    """
    for task in filter(_is_small, tasks):
        for key in task.trained.values():
            if (model := plan[key]).training.learner in _QUICK_LEARNERS:
                yield key
            yield from (k for k in model.kernels if plan.shards[k] == 1 and not plan[k].encodings)


def _is_small(task: TaskPlan) -> bool:
    rows = sum(map(len, task.gold_cells)) if task.is_at_hand and task.has_little_text else 0
    return task.has_little_text and rows <= SMALL_ROWS
