"""The threads, memory and time that each heavy job asks of a cluster, by the size of its input.

Sizes are in MB. The factors give at least 1.5 times the memory and 3 times the time that we
measured, on the default run and on benchmarks/space_speed.py.
A file that is not made yet counts as empty; Snakemake asks again before it submits the job.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from treekernels.parsing.choice import read_choice
from treekernels.pipeline.model_names import gives_vectors, needs_encoder
from treekernels.space.work import text_bytes, whole_shards

BASE_MB, BASE_MINUTES = 1000, 5  # Python, Snakemake and numba's compiler
SHARD_SECONDS = 600  # of one core, against the 10 to 15 that a cluster needs to start a job
THREAD_SECONDS = 60
MOST_SHARDS = 16  # of one Gram matrix
CAUTION = 4  # times the seconds that a kernel took here
TREES_PER_FILE = {"texts": 12, "parses": 2, "trees": 2}  # MB stored, in their largest form
TREES_IN_A_MB = 1400
BLOCKS_PER_TREES = 27  # MB in memory, for CSPTK at 250 dimensions
ENCODING_SECONDS = 500  # for a MB of text, on one core, with an encoder of BERT's size
CONTEXT_MB = 100  # of blocks for a MB of stored trees, at 768 dimensions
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
    return _demand(_WORK[rule](**arguments), most_threads, attempt)


def _demand(work: Work, most_threads: int, attempt: int) -> Demand:
    threads = min(work.threads, most_threads)
    memory = BASE_MB + work.megabytes + 60 * (threads - 1)
    minutes = BASE_MINUTES + work.seconds / threads / 60
    return Demand(threads, math.ceil(memory) * attempt, math.ceil(minutes) * attempt)


def gram_shards(files: Sequence[str], given: str, landmarks: int | None) -> int:
    """From the size of a data set's text, so that a job is neither too long nor too large."""
    trees = _trees_of(files, given)
    seconds = _kernel_work(trees, landmarks, 1).seconds / CAUTION
    held = 0 if landmarks else BLOCKS_PER_TREES * trees
    return whole_shards(max(seconds / SHARD_SECONDS, held / HELD_MB), MOST_SHARDS)


def encoding_shards(files: Sequence[str]) -> int:
    seconds = sum(map(text_bytes, files)) / 1e6 * ENCODING_SECONDS
    return whole_shards(seconds / SHARD_SECONDS, MOST_SHARDS)


def gram_mb(
    files: Sequence[str], given: str, landmarks: int | None, shards: int, most_threads: int
) -> int:
    """What a Gram job will ask for, told from the data set's text."""
    return _demand(_kernel_work(_trees_of(files, given), landmarks, shards), most_threads, 1).mem_mb


def svm_mb(rows: int, columns: int, problems: int) -> float:
    """A problem is a class and a fold. A full matrix is only mapped, but slow unless in memory."""
    cells = 4.4 * rows**2 if columns == rows else (14 * rows + 60 * columns) * columns
    return (cells + (2000 + 70 * problems) * rows) / 1e6


def _trees_of(files: Sequence[str], given: str) -> float:
    return TREES_PER_FILE[given] * sum(map(text_bytes, files)) / 1e6


def _kernel_work(trees: float, landmarks: int | None, shards: int) -> Work:
    """CSPTK takes 2 s on the 4.2 MB of UIUC's 6,000 trees, and each shard 1 s to read them."""
    held, columns = trees / shards, trees / 2
    if landmarks:
        held = columns = min(landmarks / TREES_IN_A_MB, trees)
    seconds = CAUTION * trees * columns / 4.4 / shards
    threads = max(math.ceil(seconds / THREAD_SECONDS), 1)
    return Work(BLOCKS_PER_TREES * held, seconds + CAUTION * trees / 4, threads)


def _size(*paths: str | None) -> float:
    existing = [Path(path) for path in paths if path and Path(path).exists()]
    files = (file for path in existing for file in (path.iterdir() if path.is_dir() else [path]))
    return sum(file.stat().st_size for file in files) / 1e6


def _rows_and_labels(dataset: str) -> tuple[int, int]:
    return _counted(dataset, Path(dataset).stat().st_mtime) if Path(dataset).exists() else (0, 0)


@cache
def _counted(dataset: str, _modified: float) -> tuple[int, int]:
    """Without loading it, which would hold up Snakemake for each job."""
    content = Path(dataset).read_bytes()
    labels = re.findall(rb'(?m)^ *"gold": (.*)', content)
    return len(labels), len(set(labels))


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


def _sample_corpus(files: list[str], sentences: int, **_: Any) -> Work:
    size = sum(text_bytes(file) / 1e6 for file in files if Path(file).exists())
    return Work(300 + sentences / 500, size / 5)


def _learn_matrices(parses: str, corpus: str, space: str, **_: Any) -> Work:
    tokens, sample = _size(f"{corpus}/tokens.npy") / 4, _size(parses)  # millions, and MB
    words = _size(f"{corpus}/words.npy")
    return Work(
        700 + 2 * _size(space) + 25 * words + 100 * sample + 3 * tokens, 4 * tokens + 15 * sample
    )


def _compute_shard(trees: str, kernel: Any, shards: int, landmarks: Any = None, **_: Any) -> Work:
    if gives_vectors(kernel):  # each shard reads all trees, and embeds a thousand a second
        dim = kernel.get("distributed", {"dim": 8192})["dim"]
        return Work(dim / 20, _size(trees) * (1 + CAUTION * TREES_IN_A_MB * dim / 8e6 / shards))
    work = _kernel_work(_size(trees), landmarks and landmarks["count"], shards)
    factor = CONTEXT_MB / BLOCKS_PER_TREES if needs_encoder(kernel) else 1
    return Work(factor * work.megabytes, factor * work.seconds, work.threads)


def _encode_shard(parses: str, encoder: str, layers: list[int], shards: int, **_: Any) -> Work:
    weights = _size(encoder)  # 440 MB for BERT; parses are seven times their text
    seconds = CAUTION * ENCODING_SECONDS * _size(parses) / 7 * weights / 440 / shards
    megabytes = 1000 + 2 * weights + 150 * len(layers) + 20 * _size(parses)
    return Work(megabytes, seconds, max(math.ceil(seconds / THREAD_SECONDS / CAUTION), 1))


def _tune_kernel(
    trees: str | None, grid: Mapping[str, Any], rows: int, dataset: str, **_: Any
) -> Work:
    settings = 1 + sum(map(len, grid.values()))
    classes = _rows_and_labels(dataset)[1]
    seconds = settings * (rows / 2000) ** 2 * (6 + min(classes, 100) / 4)
    return Work(200 + 120 * _size(trees) + 30 * _size(dataset) + rows**2 / 2e4, seconds)


def _compare_texts(kernel: Any, dataset: str, trees: str | None, **_: Any) -> Work:
    size, rows = _size(trees), _rows_and_labels(dataset)[0]
    seconds = _kernel_work(size, None, 1).seconds if "marked" in kernel else rows**2 / 2e6
    return Work(300 + 120 * size + 100 * _size(dataset), seconds + 10 * size)


def _trace_curve(sizes: list[int], seeds: int, **training: Any) -> Work:
    whole = _train_model("blend", **training)
    return Work(whole.megabytes, seeds * len(sizes) * whole.seconds / 2)


def _merge_shards(shards: list[str]) -> Work:
    return Work(2 * _size(*shards) ** 0.5, _size(*shards) / 10)


def _compare_bags(parses: str, pairs: bool, landmarks: Any = None) -> Work:
    size = _size(parses)  # 2.3 MB for UIUC, whose full matrix takes 1 s
    return Work(30 * size, 5 * size + (0 if pairs or landmarks else size**2 / 2))


def _train_model(
    learner: str, search: Mapping[str, Any], dataset: str, values: list[str], **_: Any
) -> Work:
    if not (Path(dataset).exists() and _size(*values)):
        return Work(0, 0)
    rows, classes = _rows_and_labels(dataset)
    fits = search["folds"] * math.prod(len(v) for v in search.values() if isinstance(v, list))
    if learner == "blend":  # it holds the sum, for an SVR in 64 bits too, and maps the parts
        problems = 1 if "epsilon" in search else classes
        return Work(_size(*values) + rows**2 / 4e4, (fits + 100) * problems * rows**2 / 1e7)
    if learner in ("svm", "linear_svm"):
        columns = math.ceil(_size(*values) * 1e6 / 4 / rows)
        columns = min(columns, rows) if learner == "svm" else columns
        megabytes = svm_mb(rows, columns, classes * (search["folds"] + 1))
        return Work(megabytes, fits * classes * rows * columns / 2e7)
    if learner == "pair_svm":  # it holds its own kernel's matrix, in 64 bits and more than once
        columns = min(search.get("landmarks", rows), rows)
        megabytes = svm_mb(rows, columns, classes * (search["folds"] + 1)) + rows * columns / 4e4
        return Work(megabytes, fits * classes * rows * columns / 2e6)
    if columns := min(search.get("landmarks", 0), rows):
        return Work((40 * rows + 60 * columns) * columns / 1e6, fits * rows * columns / 3e6)
    return Work(500, fits * rows**2 / 5e6)


_WORK: dict[str, Callable[..., Work]] = {
    "read_corpus": _read_corpus,
    "merge_corpus": _merge_corpus,
    "count_shard": _count_shard,
    "merge_counts": _merge_counts,
    "build_space": _build_space,
    "import_space": _import_space,
    "parse_dataset": _parse_dataset,
    "sample_corpus": _sample_corpus,
    "learn_matrices": _learn_matrices,
    "compute_shard": _compute_shard,
    "merge_shards": _merge_shards,
    "encode_shard": _encode_shard,
    "merge_encodings": _merge_shards,
    "tune_kernel": _tune_kernel,
    "compare_texts": _compare_texts,
    "trace_curve": _trace_curve,
    "compare_bags": _compare_bags,
    "train_model": _train_model,
}
