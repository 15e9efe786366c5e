"""The time of a search, and how often its hits have the query's label.

    python benchmarks/search.py speed sentences.txt --index DIR [--kernel NAME]
    python benchmarks/search.py agreement train_5500.label

`speed` makes the index if DIR lacks it. Its queries are texts of the file, drawn at random.
"""

import argparse
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from treekernels import SearchIndex, Tree
from treekernels.data.rows import Data
from treekernels.data.table import Layout
from treekernels.utils.vectors import draw_rows

FRAGMENTS = "(root nsubjpass prep_by)", "(* nsubj VB* dative (dobj det NN*))", "(* (* (* *) *) *)"
COMMAND = sys.executable, "-c", "from treekernels.cli import main; main()", "search"


def timed(call):
    """Wall-clock and CPU seconds, with those of child processes."""

    def clocks():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([time.perf_counter(), time.process_time() + sum(children[:2])])

    start = clocks()
    call()
    return clocks() - start


def report(what, seconds):
    (wall, cpu), (most, most_cpu) = np.median(seconds, axis=0), np.max(seconds, axis=0)
    print(f"{what:38}{wall:8.2f}{most:8.2f}{cpu:8.2f}{most_cpu:8.2f}", flush=True)


def speed(options):
    texts = [row.texts[0] for row in Data.read(options.data, Layout(), labelled=False).rows(False)]
    queries = [texts[row] for row in draw_rows(len(texts), options.queries, 0)]
    words = np.mean([len(text.split()) for text in texts])
    print(f"{len(texts):,} texts of {words:.0f} words, {options.kernel}")
    print(f"{'Seconds':38}  median    most     CPU    most")

    def shell(*more):
        given = options.data, "--index", options.index, "--kernel", options.kernel, *more
        return [timed(lambda: subprocess.run([*COMMAND, *given], check=True, capture_output=True))]

    report("Shell, making the index if need be", shell(queries[0]))
    report("Shell, a text", shell(queries[0]))
    modes = {"a text": (queries, False)}
    if options.kernel.endswith("ct"):
        report("Shell, its structure", shell(queries[0], "--structure"))
        report("Shell, a fragment", shell(FRAGMENTS[0]))
        modes["its structure"] = queries, True
        modes["a fragment"] = list(map(Tree.parse, FRAGMENTS)), False

    index = SearchIndex.load(options.index, texts)
    for what, (asked, structure) in modes.items():
        seconds = [
            timed(lambda query=query, structure=structure: index.search(query, structure=structure))
            for query in [asked[0], *asked]
        ]
        report(f"Running process, {what}", seconds[1:])
    size = sum(file.stat().st_size for file in Path(options.index).iterdir())
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"{size / 1e6:,.0f} MB on disk, and {memory / 1e3:,.0f} MB of memory")


def agreement(options):
    """How many of the five first hits have the query's label, without copies of the query."""
    labels = {row.texts[0]: row.gold for row in Data.read(options.data, Layout()).rows()}
    texts = list(labels)
    queries = [texts[row] for row in draw_rows(len(texts), options.queries, 0)]
    for kernel in ("ptk_grct", "ptk_lct", "tfidf", "pooled"):
        index = SearchIndex(texts, kernel)
        for structure in (False, True)[: 1 + (kernel == "ptk_grct")]:
            shares = []
            for query in queries:
                hits = [h for h in index.search(query, 6, structure=structure) if h.text != query]
                shares.append(sum(labels[hit.text] == labels[query] for hit in hits[:5]) / 5)
            error = np.std(shares) / len(shares) ** 0.5
            name = kernel + " --structure" * structure
            print(f"{name:22}{100 * np.mean(shares):5.0f}% ± {100 * error:.0f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=["speed", "agreement"])
    parser.add_argument("data")
    parser.add_argument("--index", default="results/search-index")
    parser.add_argument("--kernel", default="ptk_grct")
    parser.add_argument("--queries", type=int, default=100)
    options = parser.parse_args()
    (speed if options.measure == "speed" else agreement)(options)


if __name__ == "__main__":
    main()
