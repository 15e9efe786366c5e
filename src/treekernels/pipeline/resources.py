"""The threads, memory and time that each heavy job asks of a cluster, by the size of its input.

Sizes are in MB. The factors give at least 1.5 times the memory and 3 times the time that we
measured, on the default run and on two billion tokens (docs/reproduce.md).
Each rule's function takes its inputs, its stage and its number of shards. A file that is not made
yet counts as empty; Snakemake asks again before it submits the job.
"""

import math
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from treekernels.data.datasets import Dataset
from treekernels.learning.regression import DEFAULTS
from treekernels.parsing.parsers import read_parser_record
from treekernels.pipeline import stages
from treekernels.pipeline.user_files import file_behind
from treekernels.space.chunks import text_bytes, whole_shards

BASE_MB, BASE_MINUTES = 1000, 5  # Python, Snakemake and numba's compiler
SHARD_SECONDS = 600  # of one core, against the 10 to 15 that a cluster needs to start a job
THREAD_SECONDS = 60
MOST_SHARDS = 16  # of one Gram matrix
PARSER_MB = 0.2  # of a data set, which spaCy parses in the time that it takes to start
MOST_PARSERS = 4
CAUTION = 4  # times the seconds that a kernel took here
TREES_PER_FILE = {"texts": 12, "parses": 2, "trees": 2}  # MB stored, in their largest form
TREES_IN_A_MB = 1400
BLOCKS_PER_TREES = 27  # MB in memory, for CSPTK at 250 dimensions
ENCODING_SECONDS = 500  # for a MB of text, on one core, with an encoder of BERT's size
CONTEXT_MB = 100  # of blocks for a MB of stored trees, at 768 dimensions
COSINES_MB = 750  # the most that tuning keeps for its later settings
HELD_MB = 800  # of blocks, in a Gram job that is to stay under 2 GB


class Work(NamedTuple):
    megabytes: float
    seconds: float  # on one core
    threads: int = 1  # that it can keep busy


class Request(NamedTuple):
    threads: int
    mem_mb: int
    runtime: int  # minutes


def request(work: Work, most_threads: int, attempt: int = 1) -> Request:
    threads = min(work.threads, most_threads)
    memory = BASE_MB + work.megabytes + 60 * (threads - 1)
    minutes = BASE_MINUTES + work.seconds / threads / 60
    return Request(threads, math.ceil(memory) * attempt, math.ceil(minutes) * attempt)


def gram_shards(trees: float, landmarks: int | None) -> int:
    """How many shards keep a Gram job short and small enough, for so many MB of trees."""
    seconds = kernel_work(trees, landmarks, 1).seconds / CAUTION
    held = 0 if landmarks else BLOCKS_PER_TREES * trees
    return whole_shards(max(seconds / SHARD_SECONDS, held / HELD_MB), MOST_SHARDS)


def encoding_shards(text: float) -> int:
    """How many shards keep an encoding job short enough, for so many MB of text."""
    return whole_shards(text * ENCODING_SECONDS / SHARD_SECONDS, MOST_SHARDS)


def svm_mb(rows: int, columns: int, problems: int) -> float:
    """The memory to train SVMs. There is a problem for each class and fold.

    A full matrix counts although it is only mapped, since it is slow unless it is in memory.
    """
    cells = 4.4 * rows**2 if columns == rows else (14 * rows + 60 * columns) * columns
    return (cells + (2000 + 70 * problems) * rows) / 1e6


def kernel_work(trees: float, landmarks: int | None, shards: int) -> Work:
    """The work of one shard of a Gram matrix, for so many MB of trees.

    CSPTK takes 2 s on the 4.2 MB of UIUC's 6,000 trees, and each shard 1 s to read them.
    """
    held, columns = trees / shards, trees / 2
    if landmarks:
        held = columns = min(landmarks / TREES_IN_A_MB, trees)
    seconds = CAUTION * trees * columns / 4.4 / shards
    threads = max(math.ceil(seconds / THREAD_SECONDS), 1)
    return Work(BLOCKS_PER_TREES * held, seconds + CAUTION * trees / 4, threads)


def filled_cells(tokens: float, window: int) -> float:
    """The cells that so many tokens fill with counts, both in millions. A cell takes 8 bytes."""
    return 0.65 * (2 * window * tokens) ** 0.7


def svd_work(counts: float, words: float, dim: int) -> Work:
    """The work of reducing so many MB of counts, of so many million words."""
    columns = dim + 100
    return Work(300 + 3.5 * counts + 40 * words * columns, counts * columns / 800)


def _size(*paths: str) -> float:
    existing = [Path(path) for path in paths if path and Path(path).exists()]
    files = (file for path in existing for file in (path.iterdir() if path.is_dir() else [path]))
    return sum(file.stat().st_size for file in files) / 1e6


def _text_sizes(paths: Iterable[str], files: Iterable[stages.File]) -> list[float]:
    found = (file_behind(path, file.inside) for path, file in zip(paths, files, strict=True))
    return [text_bytes(path) / 1e6 for path in found if Path(path).is_file()]


def _rows_and_classes(dataset: str) -> tuple[int, int]:
    return _counted(dataset, Path(dataset).stat().st_mtime) if Path(dataset).exists() else (0, 0)


@cache
def _counted(dataset: str, _modified: float) -> tuple[int, int]:
    data = Dataset.load(dataset)
    return len(data.train + data.test), len({row.gold for row in data.train})


def little(*_: Any) -> Work:
    """The work of a job that needs no more than any job does."""
    return Work(0, 0)


def read_corpus(input: Any, corpus: stages.ReadCorpus, shards: int) -> Work:
    own = sum(sizes := _text_sizes(input.files, corpus.files)) / shards
    return Work(200 + 15 * own**0.5, own / 1.5 + max(sizes, default=0) / 10)


def merge_corpus(input: Any, *_: Any) -> Work:
    words = _size(*(f"{shard}/words.npy" for shard in input.shards))
    distinct = words / len(input.shards) ** 0.3  # the shards share most of their words
    return Work(25 * distinct, 2 * words + _size(*input.shards) / 20)


def count_shard(input: Any, counts: stages.WordCounts, shards: int) -> Work:
    pairs = _size(f"{input.corpus}/tokens.npy") / 4 / shards * 2 * counts.window  # millions
    return Work(200 + 18 * pairs**0.75, pairs / 5)


def merge_counts(input: Any, *_: Any) -> Work:
    words = _size(f"{input.corpus}/words.npy")
    starts = _size(*(f"{shard}/indptr.npy" for shard in input.shards))
    return Work(500 + 3 * (words + starts), _size(*input.shards) / 10)


def build_space(input: Any, space: stages.Space, _: int) -> Work:
    return svd_work(_size(input.counts), _size(f"{input.counts}/indptr.npy") / 4, space.svd["dim"])


def import_space(input: Any, vectors: stages.Vectors, _: int) -> Work:
    size = sum(_text_sizes([input.vectors], [vectors.file])) or _size(input.vectors)
    return Work(2 * size, size / 5)


def parse_dataset(input: Any, *_: Any) -> Work:
    """The work of parsing. For Stanza it is a guess, as its published models were not measured.

    Stanza gets one process, since several would share any GPU.
    """
    size = _size(input.dataset or input.sample)
    if not Path(input.parser).exists() or read_parser_record(input.parser)["name"] == "stanza":
        return Work(5000 + 100 * size, 3000 * size)
    processes = whole_shards(size / PARSER_MB, MOST_PARSERS)
    return Work(1000 * processes + 100 * size, 200 * size, processes)


def sample_corpus(input: Any, sample: stages.Sample, _: int) -> Work:
    return Work(300 + sample.sentences / 500, sum(_text_sizes(input.files, sample.files)) / 5)


def learn_matrices(input: Any, *_: Any) -> Work:
    tokens, sample = _size(f"{input.corpus}/tokens.npy") / 4, _size(input.parses)  # millions, MB
    held = 2 * _size(input.space) + 25 * _size(f"{input.corpus}/words.npy")
    return Work(700 + held + 100 * sample + 3 * tokens, 4 * tokens + 15 * sample)


def compute_shard(input: Any, kernel: stages.KernelValues, shards: int) -> Work:
    spec, trees = kernel.spec, _size(input.trees)
    if spec.output == "vectors":  # each shard reads all trees, and embeds a thousand a second
        dim = (spec.wrapper_options or {"dim": 8192})["dim"]
        return Work(dim / 20, trees * (1 + CAUTION * TREES_IN_A_MB * dim / 8e6 / shards))
    work = kernel_work(trees, kernel.landmarks[0] if kernel.landmarks else None, shards)
    factor = CONTEXT_MB / BLOCKS_PER_TREES if spec.needs_encoder else 1
    return Work(factor * work.megabytes, factor * work.seconds, work.threads)


def compute_matrix(input: Any, kernel: stages.KernelValues, _: int) -> Work:
    """The work of a single shard, and of writing its matrix, in bands unless it is small."""
    work, rows = compute_shard(input, kernel, 1), _rows_and_classes(input.dataset)[0]
    matrix = 4e-6 * rows * (kernel.landmarks[0] if kernel.landmarks else rows)
    seconds = work.seconds + work.threads * matrix / 10  # one thread writes
    return Work(work.megabytes + min(matrix, 200) + 2 * matrix**0.5, seconds, work.threads)


def merge_shards(input: Any, *_: Any) -> Work:
    return Work(2 * _size(*input.shards) ** 0.5, _size(*input.shards) / 10)


def encode_shard(input: Any, encodings: stages.EncodedTexts, shards: int) -> Work:
    weights = _size(input.encoder or input.folder)  # 440 MB for BERT
    parses = _size(input.parses or input.dataset)  # seven times their text
    seconds = CAUTION * ENCODING_SECONDS * parses / 7 * weights / 440 / shards
    megabytes = 1000 + 2 * weights + 150 * len(encodings.layers) + 20 * parses
    return Work(megabytes, seconds, max(math.ceil(seconds / THREAD_SECONDS / CAUTION), 1))


def tune_kernel(input: Any, kernel: stages.KernelValues, _: int) -> Work:
    assert kernel.spec.tuning
    grid, rows = kernel.spec.tuning.grid, kernel.spec.tuning.rows
    settings, classes = 1 + sum(map(len, grid.values())), _rows_and_classes(input.dataset)[1]
    seconds = settings * (rows / 2000) ** 2 * (6 + min(classes, 100) / 4)
    held = 120 * _size(input.trees) + 30 * _size(input.dataset) + rows**2 / 2e4
    return Work(200 + held + min(rows**2 / 5e3, COSINES_MB), seconds)


def compare_texts(input: Any, kernel: stages.KernelValues, _: int) -> Work:
    size, rows = _size(input.trees), _rows_and_classes(input.dataset)[0]
    columns = kernel.landmarks[0] if kernel.landmarks else rows
    cells = rows * columns if kernel.spec.output == "matrix" else 0
    seconds = kernel_work(size, None, 1).seconds if kernel.spec.width == 2 else cells / 2e6
    return Work(300 + 120 * size + 100 * _size(input.dataset), seconds + 10 * size)


def trace_curve(input: Any, curve: stages.Curve, _: int) -> Work:
    whole = _training_work(input, curve.training)
    return Work(
        whole.megabytes, curve.draws["seeds"] * len(curve.draws["sizes"]) * whole.seconds / 2
    )


def train_model(input: Any, trained: stages.Trained, _: int) -> Work:
    """The learner's work, any unstored kernels', and that of storing the support vectors' trees.

    Predicting comes after those, and holds less.
    """
    work, trees = _training_work(input, trained.training), _size(*set(input.trees))
    held = 10 + BLOCKS_PER_TREES * bool(trained.unstored)
    seconds = CAUTION * trees * (1 + len(trained.unstored))
    return Work(work.megabytes + held * trees, work.seconds + seconds)


def predict(input: Any, trained: stages.Trained, _: int) -> Work:
    """The work of making a model that learns nothing. Any other is only copied."""
    return little() if input.trained else train_model(input, trained, 1)


def _training_work(input: Any, training: Any) -> Work:
    rows, classes = _rows_and_classes(input.dataset)
    values = _size(*input.kernels)
    if not (rows and training.learns) or input.kernels and not values:
        return Work(0, 0)
    task, grid, folds, landmarks = training.task, training.grid, training.folds, training.landmarks
    searched = grid.keys() & {"C", "epsilon", "gamma", "class_weight"}
    fits = folds * math.prod(len(grid[key] or DEFAULTS[key]) for key in searched)
    problems = 1 if task.scored else classes
    if training.leaves_one_out and landmarks:  # the caches, the rows, and the folds' weights
        columns = problems * (folds + 1)
        return Work(
            3000 + rows / 200 + columns * (1 + rows / 1e5), 120 + rows * (40 + columns) / 4e3
        )
    columns = min(landmarks or rows, rows)
    if training.leaves_one_out:  # the sum, its inverse in 64 bits, and the sample's
        megabytes, seconds = 600 + values + rows * columns / 7e4, 60 + rows * columns**2 / 3e9
        if training.word_weights:  # it compares the words again, those of the test rows too
            return Work(megabytes + min(rows, 2000) / 3, seconds + rows / 10)
        return Work(megabytes, seconds)
    if training.learner == "blend":  # the mapped parts and their sum, for an SVR in 64 bits too
        return Work(values + rows**2 / 4e4, (fits + 100) * problems * rows**2 / 1e7)
    if task.scored and landmarks:
        return Work((40 * rows + 60 * columns) * columns / 1e6, fits * rows * columns / 3e6)
    if task.scored:  # the search holds a matrix
        return Work(500 + rows**2 / 2.5e5, fits * rows**2 / 5e6)
    columns = math.ceil(values * 1e6 / 4 / rows) if training.learner == "linear_svm" else columns
    megabytes, cells = svm_mb(rows, columns, problems * (folds + 1)), rows * columns
    if task.width == 2:  # it holds its own kernel's matrix, in 64 bits and more than once
        return Work(megabytes + cells / 4e4, fits * problems * cells / 2e6)
    return Work(megabytes, fits * problems * cells / 2e7)
