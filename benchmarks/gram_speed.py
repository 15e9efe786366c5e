"""Tree pairs a second for whole Gram matrices, on one core.

    python benchmarks/gram_speed.py FOLDER

FOLDER holds KeLP's UIUC files, train_5500.coarse.klp.gz and TREC_10.coarse.klp.gz. Every word
gets a random vector of 250 dimensions: the values do not change the work. The time runs from
`Tree` objects to the normalised matrix, compilation apart, and a pair counts once, not twice.
"""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np

from treekernels import CSPTK, PTK, SPTK, WordSpace
from treekernels.trees.klp import read_klp_trees

FILES = ("train_5500.coarse.klp.gz", "TREC_10.coarse.klp.gz")


def read(folder, form):
    return [tree for name in FILES for tree in read_klp_trees(folder / name, form)]


def random_space(trees):
    words = sorted({node.label for tree in trees for node in tree.nodes() if node.kind == "LEX"})
    return WordSpace(words, np.random.default_rng(0).normal(0.5, 1, (len(words), 250)))


def median_seconds(kernel, trees, repeats):
    kernel(trees[:2])
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        kernel(trees)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()

    space, threads = random_space(read(options.folder, "lct")), options.threads
    print("kernel\tform\ttrees\tseconds\tmillion pairs a second")
    for kernel, forms in (
        (PTK(n_jobs=threads), ("lct", "grct")),
        (SPTK(space, n_jobs=threads), ("lct", "grct")),
        (CSPTK(space, n_jobs=threads), ("clct", "cgrct")),
    ):
        for form in forms:
            trees = read(options.folder, form)
            seconds = median_seconds(kernel, trees, options.repeats)
            rate = len(trees) * (len(trees) + 1) / 2 / seconds / 1e6
            print(f"{type(kernel).__name__}\t{form}\t{len(trees)}\t{seconds:.2f}\t{rate:.1f}")


if __name__ == "__main__":
    main()
