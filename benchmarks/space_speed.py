"""Time and memory of each step from a corpus to a word space.

usage: space_speed.py FOLDER [--millions 2 20] [--cores 1 2] [--columns 3] [--shards N]
                             [--no-text] [--no-svd] [--sklearn]
       space_speed.py FOLDER --default [--cores 1 2] [--sklearn]

The corpus is generated WaCky text, with the paper's settings, or else the default run's. Each job
is a new process. Seconds leave out its imports; those of shards are the longest core's. The
benchmark stops unless all numbers of cores give the same bits.
"""

import argparse
import gzip
import operator
import resource
import shutil
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from joblib import parallel_config
from threadpoolctl import threadpool_limits

from treekernels.data.inputs import unpack_nltk
from treekernels.models.config import default_config
from treekernels.space import corpus, counts, svd
from treekernels.space.build import context_weights, factorise, ppmi
from treekernels.space.chunks import counting_shards, counting_threads, reading_shards
from treekernels.space.corpus_files import BREAK
from treekernels.utils.downloads import fetch
from treekernels.utils.files import sha256

CLOCKS = time.perf_counter, time.process_time, time.thread_time
TYPES = 10_000_000
TAGS = ("NN", "NNS", "NP", "VV", "VVZ", "JJ", "RB", "IN", "DT", "CD")
RELATIONS = ("NMOD", "P", "PMOD", "SBJ", "OBJ", "ADV", "COORD", "VMOD")
SENTENCE, BATCH = 25, 1_000_000
PAPER = {"window": 3, "min_count": 101, "features": 20000}
PAPER |= {"dim": 250, "context_power": 1, "singular_power": 1}


def spelling(rank):
    """Frequent words are short, as in English."""
    letters, rank = [], (rank + 1) ** 2 * 27
    while rank:
        rank, letter = divmod(rank, 26)
        letters.append(chr(ord("a") + letter))
    return "".join(letters)


def draw(millions):
    """Independent draws from Zipf's law, whose exponent rises from 1 to 1.6 after 10,000 words."""
    ranks, random = np.arange(1, TYPES + 1), np.random.default_rng(0)
    weights = np.cumsum(np.minimum(1 / ranks, 1e-4 * (1e4 / ranks) ** 1.6))
    for _ in range(millions):
        yield np.searchsorted(weights, random.random(BATCH) * weights[-1]), random


def write_text(path, millions, columns):
    lines = {}

    def line(rank):
        lemma, tag = spelling(rank), TAGS[rank % len(TAGS)]
        word = lemma + "s" * tag.endswith(("S", "Z"))
        lines[rank] = f"{word}\t{tag}\t{lemma}" if columns == 3 else f"{word}\t{lemma}\t{tag}"
        return lines[rank]

    with gzip.open(unfinished := path.with_suffix(".partial"), "wb", compresslevel=4) as file:
        for batch, (drawn, random) in enumerate(draw(millions)):
            tokens = [lines.get(rank) or line(rank) for rank in drawn.tolist()]
            if columns == 6:
                links = random.integers(SENTENCE * len(RELATIONS), size=BATCH).tolist()
                tokens = [
                    f"{token}\t{i % SENTENCE + 1}\t{link % SENTENCE}\t{RELATIONS[link // SENTENCE]}"
                    for i, (token, link) in enumerate(zip(tokens, links, strict=True))
                ]
            sentences = ("\n".join(tokens[i : i + SENTENCE]) for i in range(0, BATCH, SENTENCE))
            body = "".join(f"<s>\n{sentence}\n</s>\n" for sentence in sentences)
            file.write(f'<text id="{batch}">\n{body}</text>\n'.encode())
    unfinished.rename(path)


def write_as_read(path, millions):
    """What the first pass would make of such text, which at UkWaC's size is slow to generate."""
    frequencies, breaks = np.zeros(TYPES, np.int64), np.arange(0, BATCH, SENTENCE)

    def tokens():
        for drawn, _ in draw(millions):
            np.add.at(frequencies, drawn, 1)
            yield np.insert(drawn, breaks, BREAK)

    record = {"source": "", "tagged": True, "tokens": BATCH, "length": BATCH + len(breaks)}
    with corpus.SHARD.writing(path) as stored:
        stored.stream("tokens", tokens(), np.int32)
        words = (f"{spelling(rank)}::n" for rank in range(TYPES))
        stored.add(words=corpus._encode_words(words), frequencies=frequencies)
        chunks = [record | {"place": [0, batch]} for batch in range(millions)]
        stored.info.update(shard=0, shards=1, chunks=chunks)


def unpack(archive, folder, cores):
    folder.mkdir(exist_ok=True)
    with parallel_config(n_jobs=cores):
        unpack_nltk(archive, folder)


def build(path, table, cores, **settings):
    factorise(counts.Counts.load(table), seed=0, threads=cores, **settings)[0].save(path)


def svd_alone(table, cores, dim, context_power):
    """Ours on so many cores or, with None, scikit-learn's on one."""
    from sklearn.utils.extmath import randomized_svd

    matrix = counts.Counts.load(table).matrix
    weights = ppmi(matrix, context_weights(matrix, context_power))
    if cores:
        return timed(svd.truncated_svd, weights, dim, 0, cores)
    options = {"n_oversamples": svd.OVERSAMPLES, "n_iter": svd.ITERATIONS, "random_state": 0}
    with threadpool_limits(1):
        return timed(randomized_svd, weights, dim, **options)


def timed(step, *arguments, **options):
    """Seconds, CPU seconds, those of the main thread, and the process's peak GB."""
    before = [clock() for clock in CLOCKS]
    step(*arguments, **options)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return *(clock() - start for clock, start in zip(CLOCKS, before, strict=True)), peak


def in_processes(calls, cores=1):
    with ProcessPoolExecutor(cores, get_context("spawn"), max_tasks_per_child=1) as pool:
        return list(pool.map(operator.call, calls))


def alone(step, *arguments, **options):
    return in_processes([partial(step, *arguments, **options)])[0]


def measure(given, millions, cores):
    """Print each step's figures, and return a checksum of the last one's result."""

    def report(name, *runs):
        seconds, cpu, main, peaks = zip(*runs, strict=True)
        busy = [0.0] * cores
        for each in seconds:
            busy[busy.index(min(busy))] += each
        figures = f"{max(busy):.1f}\t{sum(cpu):.1f}\t{max(main):.1f}\t{max(peaks):.2f}"
        print(f"{millions or 'default'}\t{cores}\t{name}\t{figures}", flush=True)

    def in_shards(name, shards, step, *arguments, **options):
        shutil.rmtree(folder / "shards", ignore_errors=True)
        paths = [folder / "shards" / str(shard) for shard in range(shards)]
        jobs = ((path, *arguments, shard, shards) for shard, path in enumerate(paths))
        runs = in_processes([partial(timed, step, *job, **options) for job in jobs], cores)
        report(f"{name}, {shards} job(s)", *runs)
        return paths

    folder, settings = given.folder, PAPER if millions else default_config()["space"]
    text, table, space = folder / "corpus", folder / "counts", folder / "space"
    file = folder / (f"zipf-{millions}M-{given.columns}.gz" if millions else "nltk/corpus.txt")
    if not millions:
        declared = default_config()["inputs"]["nltk_data"]
        archive = fetch("nltk_data", declared["sha256"], declared["sources"])
        report("unpack", alone(timed, unpack, archive, file.parent, cores))
    elif given.text and not file.exists():
        alone(write_text, file, millions, given.columns)
    if given.text:
        shards = given.shards or reading_shards([file])
        read = in_shards("read", shards, corpus.write_shard, [file], "en")
    else:
        alone(write_as_read, (read := [folder / "shards/0"])[0], millions)
    report("merge corpus", alone(timed, corpus.merge, text, read, cores))
    shards = given.shards or counting_shards([file])
    counting = {key: settings[key] for key in ("window", "min_count", "features")}
    counting["threads"] = counting_threads(cores, shards)
    counted = in_shards("count", shards, counts.write_shard, text, **counting)
    report("merge counts", alone(timed, counts.merge, table, text, counted, cores))
    shutil.rmtree(folder / "shards")
    matrix = counts.Counts.load(table).matrix
    words = len(corpus.Corpus(text).frequencies)
    print(f"# {words:,} words, a matrix of {matrix.shape}, {matrix.nnz:,} cells filled")
    if not given.svd:
        return sha256(table / "data.npy")
    reducing = {key: settings[key] for key in ("dim", "context_power")}
    power = settings["singular_power"]
    report(
        "PPMI and SVD", alone(timed, build, space, table, cores, singular_power=power, **reducing)
    )
    if given.sklearn:
        report("SVD", alone(svd_alone, table, cores, **reducing))
    if given.sklearn and cores == 1:
        report("scikit-learn's SVD", alone(svd_alone, table, None, **reducing))
    return sha256(space / "vectors.npy")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the text and what is made of it")
    parser.add_argument("--millions", type=int, nargs="+", default=[2, 20])
    parser.add_argument("--default", action="store_true", help="the default run's corpus instead")
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--columns", type=int, choices=[3, 6], default=3)
    parser.add_argument("--shards", type=int, help="as the workflow chooses, unless given")
    parser.add_argument("--svd", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--sklearn", action="store_true", help="time its SVD beside ours")
    parser.add_argument(
        "--text",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="--no-text starts after the first pass, and needs --shards",
    )
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    print("million tokens\tcores\tstep\tseconds\tCPU seconds\tin a main thread\tpeak GB")
    for millions in [None] if given.default else given.millions:
        if len({measure(given, millions, cores) for cores in given.cores}) > 1:
            raise SystemExit("the result depends on the number of cores")
