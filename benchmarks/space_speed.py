"""Time and memory of each step from a corpus to a word space, on generated WaCky text.

usage: space_speed.py FOLDER [--millions 20 200] [--columns 3] [--shards N] [--no-text] [--no-svd]

Each step runs alone, in a new process on one core, with the paper's settings.
"""

import argparse
import gzip
import resource
import shutil
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from treekernels.space import corpus, corpus_shards, counts, reduce
from treekernels.space.vocabulary import BREAK
from treekernels.space.work import counting_shards, reading_shards

TYPES = 10_000_000
TAGS = ("NN", "NNS", "NP", "VV", "VVZ", "JJ", "RB", "IN", "DT", "CD")
RELATIONS = ("NMOD", "P", "PMOD", "SBJ", "OBJ", "ADV", "COORD", "VMOD")
SENTENCE, BATCH = 25, 1_000_000
PAPER = {"window": 3, "min_count": 101, "features": 20000}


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

    with gzip.open(partial := path.with_suffix(".partial"), "wb", compresslevel=4) as file:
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
    partial.rename(path)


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
        stored.add(words=corpus.encode_words(words), frequencies=frequencies)
        chunks = [record | {"place": [0, batch]} for batch in range(millions)]
        stored.info.update(shard=0, shards=1, chunks=chunks)


def merge_counts(path, text, shards):
    counts.merge(text, shards).save(path)


def ppmi(path):
    return reduce.ppmi(counts.Counts.load(path).matrix, 1).nnz


def ppmi_and_svd(path):
    reduce.reduce(counts.Counts.load(path), dim=250, context_power=1, singular_power=1, seed=0)


def timed(step, *arguments, **options):
    start = time.perf_counter()
    result = step(*arguments, **options)
    seconds = time.perf_counter() - start
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, result


def alone(step, *arguments, **options):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(step, *arguments, **options).result()


def measure(folder, millions, columns, shards, from_text, svd):
    def report(name, *runs):
        seconds, peak = sum(run[0] for run in runs), max(run[1] for run in runs)
        print(
            f"{millions}\t{name}\t{seconds:.1f}\t{millions / seconds:.1f}\t{peak:.2f}", flush=True
        )

    def in_shards(name, shards, step, *arguments, **options):
        shutil.rmtree(folder / "shards", ignore_errors=True)
        paths = [folder / "shards" / str(shard) for shard in range(shards)]
        jobs = [(path, *arguments, shard, shards) for shard, path in enumerate(paths)]
        report(f"{name}, {shards} job(s)", *(alone(timed, step, *job, **options) for job in jobs))
        return paths

    file = folder / f"zipf-{millions}M-{columns}.gz"
    text, table = folder / "corpus", folder / "counts"
    if from_text and not file.exists():
        alone(write_text, file, millions, columns)
    if from_text:
        count = shards or reading_shards([file])
        read = in_shards("read", count, corpus_shards.write_shard, [file], "en")
    else:
        alone(write_as_read, (read := [folder / "shards/0"])[0], millions)
    report("merge corpus", alone(timed, corpus.merge, text, read))
    counted = in_shards(
        "count", shards or counting_shards([file]), counts.write_shard, text, **PAPER
    )
    report("merge counts", alone(timed, merge_counts, table, text, counted))
    print(
        f"# count shards: {sum(f.stat().st_size for f in folder.glob('shards/*/*')) / 1e9:.1f} GB"
    )
    shutil.rmtree(folder / "shards")
    report("PPMI", weighted := alone(timed, ppmi, table))
    if svd:
        report("PPMI and SVD", alone(timed, ppmi_and_svd, table))
    matrix = counts.Counts.load(table).matrix
    print(
        f"# {len(corpus.Corpus(text).frequencies):,} words, a matrix of {matrix.shape}, "
        f"{matrix.nnz:,} cells filled, {weighted[2]:,} with positive PMI"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the generated text and what is made of it")
    parser.add_argument("--millions", type=int, nargs="+", default=[20, 200])
    parser.add_argument("--columns", type=int, choices=[3, 6], default=3)
    parser.add_argument("--shards", type=int, help="as the workflow chooses, unless given")
    parser.add_argument("--svd", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument(
        "--text",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="--no-text starts after the first pass, and needs --shards",
    )
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    print("million tokens\tstep\tseconds\tmillion tokens a second\tpeak GB")
    for millions in given.millions:
        measure(given.folder, millions, given.columns, given.shards, given.text, given.svd)
