"""Tree pairs a second for whole Gram matrices, beside the peers' and with two threads.

    python benchmarks/gram_speed.py SOURCE [--kelp FOLDER] [--svm-light-tk FOLDER]
    python benchmarks/gram_speed.py CONLLU --encoder MODEL

SOURCE is a folder with KeLP's UIUC files, train_5500.coarse.klp.gz and TREC_10.coarse.klp.gz, or
a CoNLL-U file, of which the long sentences are taken. Our time runs from opening the stored forest
to the normalised matrix, compilation apart, and a pair counts once. Each round warms up, and then
times a list of trees from `Tree.parse`, two threads, one thread and the peer; a figure is the
median over the rounds.
"""

import argparse
import time
import tracemalloc
import zlib
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import inputs
import numpy as np
import peers

from treekernels import SPTK, Encoder, Tree
from treekernels.trees.tree_file import read_trees, write_trees

PEER_NODES = 14_000  # about 600 questions
TOLERANCE = 1e-4  # both peers compute in 32 bits


def timed(kernel, read):
    """Pairs a second, over at least a second of whole calls, and a checksum of the matrix."""
    start, calls = time.perf_counter(), 0
    while (seconds := time.perf_counter() - start) < 1:
        matrix = None  # its memory is free for the next
        matrix, calls = kernel(read()), calls + 1
    return calls * len(matrix) * (len(matrix) + 1) / 2 / seconds, zlib.crc32(matrix)


def working_megabytes(kernel, trees):
    """The most memory that a call holds beside its result."""
    tracemalloc.start()
    size = kernel(trees).nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (peak - size) / 1e6


def parsed(trees):
    return [Tree.parse(str(tree)) for tree in trees]


def one_round(kernel, stored, peer):
    trees, read = read_trees(stored), partial(read_trees, stored)
    listed = list(trees) if isinstance(getattr(kernel, "space", 0), Encoder) else parsed(trees)
    kernel(trees)  # compiles, and gets back memory that a virtual machine's host has taken away
    from_list, of_list = timed(kernel, lambda: listed)
    threaded, of_threads = timed(replace(kernel, n_jobs=2), read)
    rate, expected = timed(kernel, read)
    if not of_list == of_threads == expected:
        raise SystemExit("Two threads or a list give other values than one thread and a forest")
    few = np.searchsorted(trees.sizes.cumsum(), PEER_NODES)
    theirs, difference = peer(kernel, trees[:few]) if peer else (np.nan, np.nan)
    if peer and not difference < TOLERANCE:
        raise SystemExit(f"The peer's values differ from ours by {difference}")
    return rate, theirs, rate / theirs, difference, threaded / rate, from_list / rate


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", type=Path)
    parser.add_argument("--kelp", type=Path, help="a folder of KeLP's jars and those it needs")
    parser.add_argument("--svm-light-tk", type=Path, help="a folder with its svm_classify")
    parser.add_argument("--encoder", help="time its vectors on all sentences, encoding apart")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="the start of the kernels' names")
    options = parser.parse_args()

    read = inputs.uiuc_trees if options.source.is_dir() else inputs.long_trees
    kelp = options.kelp and partial(peers.kelp, options.kelp)
    svm_light_tk = options.svm_light_tk and partial(peers.svm_light_tk, options.svm_light_tk)
    print("kernel\ttrees\tpairs a second\tpeer's\tratio\trange\tdifference\ttwo threads\tlist\tMB")
    cases = inputs.cases(partial(read, options.source))
    if options.encoder:
        cases = inputs.contextual_cases(options.source, options.encoder)
    for name, kernel, trees in cases:
        if not name.startswith(options.only):
            continue
        peer = kelp if isinstance(kernel, SPTK) else svm_light_tk
        with TemporaryDirectory() as folder:
            write_trees(stored := Path(folder, "trees"), trees)
            rounds = np.array([one_round(kernel, stored, peer) for _ in range(options.rounds)])
        ours, theirs, ratio, difference, threads, listed = np.median(rounds, axis=0)
        spread = f"{rounds[:, 2].min():.0f}-{rounds[:, 2].max():.0f}"
        beside = [f"{theirs:,.0f}", f"{ratio:.0f}", spread, f"{difference:.0e}"]
        last = f"{threads:.2f}", f"{listed:.2f}", f"{working_megabytes(kernel, trees):.0f}"
        print(name, len(trees), f"{ours:,.0f}", *(beside if peer else "----"), *last, sep="\t")


if __name__ == "__main__":
    main()
