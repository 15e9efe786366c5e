"""The threads, memory and time that each heavy job asks of a cluster, by the size of its input.

Sizes are in MB. The factors give at least 1.5 times the memory and 3 times the time that we
measured, on the default run and on benchmarks/space_speed.py.
A file that is not made yet counts as empty; Snakemake asks again before it submits the job.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from treekernels.kernels.values import read_landmarks, read_values
from treekernels.parsing.choice import read_choice
from treekernels.space.work import text_bytes, whole_shards

BASE_MB, BASE_MINUTES = 1000, 5  # Python, Snakemake and numba's compiler
SHARD_SECONDS = 600  # of one core, against the 10 to 15 that a cluster needs to start a job
THREAD_SECONDS = 60
MOST_SHARDS = 16  # of one Gram matrix
CAUTION = 4  # times the seconds that a kernel took here
TREES_PER_TEXT = 12  # MB of stored trees, in their largest form
TREES_IN_A_MB = 1400
BLOCKS_PER_TREES = 27  # MB in memory, for CSPTK at 250 dimensions
HELD_MB = 800  # of blocks, in a Gram job that is to stay under 2 GB


class Work(NamedTuple):
    megabytes: float
    seconds: float  # on one core
    threads: int = 1  # that it can keep busy


class Demand(NamedTuple):
    threads: int
    mem_mb: int
    runtime: int  # minutes


def demand(rule: str, arguments: Mapping[str, Any], most_threads: int, attempt: int) -> Demand:
    work = _WORK[rule](**arguments)
    threads = min(work.threads, most_threads)
    memory = BASE_MB + work.megabytes + 200 * (threads - 1)
    minutes = BASE_MINUTES + work.seconds / threads / 60
    return Demand(threads, math.ceil(memory) * attempt, math.ceil(minutes) * attempt)


def gram_shards(files: Sequence[str], landmarks: int | None = None) -> int:
    """From the size of a data set's text, so that a job is neither too long nor too large."""
    trees = TREES_PER_TEXT * _size(*files)
    seconds = _kernel_seconds(trees, landmarks) / CAUTION
    held = 0 if landmarks else BLOCKS_PER_TREES * trees
    return whole_shards(max(seconds / SHARD_SECONDS, held / HELD_MB), MOST_SHARDS)


def matrix_memory(
    files: Sequence[str], rows: int, landmarks: int | None, shards: int
) -> tuple[float, float]:
    """The MB that a Gram job and a training will ask for, told from the data set's text."""
    computing = _kernel_mb(TREES_PER_TEXT * _size(*files), landmarks, shards)
    return BASE_MB + computing, BASE_MB + _training_mb(rows, landmarks)


def _kernel_seconds(trees: float, landmarks: int | None) -> float:
    """CSPTK takes 2 s on the 4.2 MB of UIUC's 6,000 trees."""
    columns = trees / 2 if landmarks is None else min(landmarks / TREES_IN_A_MB, trees)
    return CAUTION * trees * columns / 4.4


def _kernel_mb(trees: float, landmarks: int | None, shards: int) -> float:
    return BLOCKS_PER_TREES * (trees / shards if landmarks is None else landmarks / TREES_IN_A_MB)


def _training_mb(rows: int, landmarks: int | None) -> float:
    """A full matrix is only mapped, but training is slow unless it all stays in memory."""
    cells = 4.4 * rows**2 if landmarks is None else 12 * rows * landmarks + 60 * landmarks**2
    return (cells + 4000 * rows) / 1e6


def _size(*paths: str | None) -> float:
    existing = [Path(path) for path in paths if path and Path(path).exists()]
    files = (file for path in existing for file in (path.iterdir() if path.is_dir() else [path]))
    return sum(file.stat().st_size for file in files) / 1e6


def _rows(path: str, row_end: bytes) -> int:
    if not Path(path).exists():
        return 0
    return _occurrences(path, Path(path).stat().st_mtime, row_end)


@cache
def _occurrences(path: str, _modified: float, text: bytes) -> int:
    return Path(path).read_bytes().count(text)


def _read_corpus(files: list[str], shards: int, **_: Any) -> Work:
    sizes = [text_bytes(file) / 1e6 for file in files if Path(file).exists()]
    own = sum(sizes) / shards
    return Work(200 + 40 * own**0.5, own / 1.5 + max(sizes, default=0) / 10)


def _merge_corpus(shards: list[str]) -> Work:
    words = _size(*(f"{shard}/words.npy" for shard in shards))
    return Work(25 * words, 2 * words + _size(*shards) / 20)


def _count_shard(corpus: str, shards: int, window: int, **_: Any) -> Work:
    pairs = _size(f"{corpus}/tokens.npy") / 4 / shards * 2 * window  # millions
    return Work(200 + 18 * pairs**0.75, pairs / 5)


def _merge_counts(shards: list[str], **_: Any) -> Work:
    size = _size(*shards)
    return Work(3.5 * size / len(shards) ** 0.3, size / 10)


def _build_space(counts: str, dim: int, **_: Any) -> Work:
    size, rows = _size(counts), _size(f"{counts}/indptr.npy") / 4  # millions
    return Work(300 + 2.5 * size + 40 * rows * (dim + 100), size * (dim + 100) / 200)


def _import_space(vectors: str) -> Work:
    size = text_bytes(vectors) / 1e6 if Path(vectors).is_file() else _size(vectors)
    return Work(2 * size, size / 5)


def _parse_dataset(dataset: str, parser: str) -> Work:
    """Stanza's figures are a guess: we could not measure its published models."""
    stanza = not Path(parser).exists() or read_choice(parser)["name"] == "stanza"
    size = _size(dataset)
    return Work((5000 if stanza else 1000) + 100 * size, size * (3000 if stanza else 200))


def _compute_shard(trees: str, shards: int, landmarks: Any = None, **_: Any) -> Work:
    size, count = _size(trees), landmarks and landmarks["count"]
    seconds = _kernel_seconds(size, count) / shards
    threads = max(math.ceil(seconds / THREAD_SECONDS), 1)
    return Work(_kernel_mb(size, count, shards), seconds + 2 * size * threads, threads)


def _merge_shards(shards: list[str]) -> Work:
    return Work(2 * _size(*shards) ** 0.5, _size(*shards) / 10)


def _compare_bags(parses: str, pairs: bool, landmarks: Any = None) -> Work:
    rows = 0 if pairs else _rows(parses, b"\n\n")
    cells = rows * (landmarks["count"] if landmarks else rows) / 1e6
    return Work(30 * _size(parses), 5 * _size(parses) + cells / 10)


def _train_model(learner: str, search: Mapping[str, Any], values: list[str], **_: Any) -> Work:
    fits = search["folds"] * math.prod(len(v) for v in search.values() if isinstance(v, list))
    if not Path(values[0]).exists():
        return Work(0, 0)
    rows, columns = len(read_values(values[0])), read_landmarks(values[0])
    landmarks = search.get("landmarks") if columns is None else len(columns)
    if landmarks:
        return Work(_training_mb(rows, landmarks), fits * rows * landmarks / 3e6)
    if learner == "svm":
        return Work(_training_mb(rows, None), fits * rows**2 / 1e7)
    return Work(500, fits * rows**2 / 5e6)


_WORK: dict[str, Callable[..., Work]] = {
    "read_corpus": _read_corpus,
    "merge_corpus": _merge_corpus,
    "count_shard": _count_shard,
    "merge_counts": _merge_counts,
    "build_space": _build_space,
    "import_space": _import_space,
    "parse_dataset": _parse_dataset,
    "compute_shard": _compute_shard,
    "merge_shards": _merge_shards,
    "compare_bags": _compare_bags,
    "train_model": _train_model,
}
