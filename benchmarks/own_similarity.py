"""The time of a Gram matrix with a similarity of one's own, beside that with a word space.

    python benchmarks/own_similarity.py FOLDER

FOLDER has KeLP's UIUC files, as for gram_speed.py. The function looks the same vectors up and
multiplies them, so both give the same matrix. Times are CPU seconds on one thread, as the median
over rounds that take the two in turn. The engine's ratio leaves out the time inside the function.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import inputs
import numpy as np

from treekernels import CSPTK, SPTK


class Cosines:
    """A user's function, which keeps each call's number of values and its seconds."""

    def __init__(self, space):
        self.space, self.calls = dict(space), []

    def __call__(self, a, b):
        start = time.process_time()
        x, y = (np.array([self.space[word] for word in own]) for own in (a, b))
        values = x @ y.T
        self.calls.append((values.size, time.process_time() - start))
        return values


def timed(kernel, trees):
    start, matrix = time.process_time(), kernel(trees)
    return time.process_time() - start, matrix


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    space = inputs.random_space(inputs.uiuc_trees(options.folder, "lct"))
    print("kernel\ttrees\tspace\tfunction\tratio\tengine's ratio\tcalls\tvalues\tdifference")
    for usual, form in (SPTK(space), "lct"), (CSPTK(space), "clct"):
        trees, cosines = inputs.uiuc_trees(options.folder, form), Cosines(space)
        own = replace(usual, space=space if form == "clct" else None, similarity=cosines)
        usual(trees[:500]), own(trees[:500])  # to compile
        rounds = []
        for _ in range(options.rounds):
            cosines.calls.clear()
            (first, expected), (second, found) = timed(usual, trees), timed(own, trees)
            values, inside = np.sum(cosines.calls, axis=0)
            rounds.append((first, second, second / first, (second - inside) / first))
        figures = (f"{each:.2f}" for each in np.median(rounds, axis=0))
        counts = len(cosines.calls), f"{values:,.0f}", f"{abs(found - expected).max():.0e}"
        print(f"{type(usual).__name__}, {form.upper()}", len(trees), *figures, *counts, sep="\t")


if __name__ == "__main__":
    main()
