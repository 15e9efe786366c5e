"""The time of small calls, on one core.

    python benchmarks/small_calls.py FOLDER

FOLDER holds KeLP's UIUC files, as for gram_speed.py.
"""

import argparse
import statistics
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import inputs
import numpy as np

STORED = 5000
PAIRS = (1000, 10_000, 100_000)
FIRST_CALL = "from treekernels import PTK, Tree; PTK()([Tree.parse('(S (A x) (B y))')])"


def seconds(call, *arguments):
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder

    columns = (f"paired {count:,}: µs a pair" for count in PAIRS)
    print("kernel", f"1 x {STORED:,}: median ms", "99th percentile", *columns, sep="\t")
    cases = list(inputs.cases(partial(inputs.uiuc_trees, folder)))
    name, kernel, trees = cases[-2]
    cases.append((f"{name}, smooth leaves", replace(kernel, smooth_leaves=True), trees))
    for name, kernel, trees in cases:
        compare = kernel.against(trees[:STORED])
        times = [1e3 * seconds(compare, [tree]) for tree in trees[STORED:]]
        typical, slow = statistics.median(times), statistics.quantiles(times, n=100)[-1]
        many = trees.take(np.arange(max(PAIRS) + STORED) % len(trees))
        paired = [1e6 * seconds(kernel.paired, many[:n], many[-n:]) / n for n in PAIRS]
        print(name, f"{typical:.1f}", f"{slow:.1f}", *(f"{each:.0f}" for each in paired), sep="\t")

    starts = [seconds(subprocess.check_call, [sys.executable, "-c", FIRST_CALL]) for _ in range(5)]
    print(f"A new process, from its start to its end: {statistics.median(starts):.2f} s")


if __name__ == "__main__":
    main()
