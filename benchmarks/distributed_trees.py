"""How well, and how fast, distributed trees estimate their kernels on UIUC.

    python benchmarks/distributed_trees.py agreement | accuracy | plot

Run it in the project's root, after the default run, whose data, trees and space it reads.
`plot` writes docs/distributed-trees.svg.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from scipy.stats import spearmanr

from treekernels import DistributedTrees
from treekernels.data.datasets import Dataset
from treekernels.learning.classification import train_svm
from treekernels.learning.validation import GroundTruth
from treekernels.learning.weights import Values
from treekernels.models.inputs import named_kernels
from treekernels.trees.tree_file import read_trees

KERNELS = ("sstk_grct", "ptk_lct", "sptk_lct", "csptk_sum_clct")
COMPARED, SEEDS = 1000, range(3)
DIMENSIONS, LAMBDAS = [2**power for power in range(9, 16)], [0.1, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 1]


def newest(pattern):
    return max(Path("results/stages").glob(pattern), key=lambda path: path.stat().st_mtime)


def agreement(kernel, trees, dim, seeds=(0,)):
    """Spearman's ρ and the mean absolute error over all pairs, as means over the seeds."""
    upper = np.triu_indices(len(trees), 1)
    exact, rows = kernel(trees)[upper], []
    for seed in seeds:
        vectors = DistributedTrees(kernel, dim, seed).transform(trees)
        estimate = (vectors @ vectors.T)[upper]
        rows.append((spearmanr(estimate, exact).statistic, np.abs(estimate - exact).mean()))
    return np.mean(rows, axis=0)


def trees_a_second(kernel, trees):
    def once():
        start = time.perf_counter()
        DistributedTrees(kernel).transform(trees)
        return len(trees) / (time.perf_counter() - start)

    return np.median([once() for _ in range(3)])


def cases():
    space = newest("spaces/dim250-*")
    for name in KERNELS:
        [part] = named_kernels(name, threads=1, space=space if "sptk" in name else None)
        yield name, part.kernel, read_trees(newest(f"trees/uiuc-{part.form}-*"))


def at_the_default_size():
    print("kernel\tSpearman\tmean error\ttrees a second")
    for name, kernel, trees in cases():
        rho, error = agreement(kernel, trees[:COMPARED], 8192, SEEDS)
        print(name, f"{rho:.4f}", f"{error:.4f}", f"{trees_a_second(kernel, trees):,.0f}", sep="\t")


def accuracy():
    """The exact kernel's own SVM, on the vectors' dot products, which is quicker at this size."""
    data = Dataset.load(newest("datasets/uiuc-*"))
    targets = GroundTruth.of(data.train, scored=False, folds=5, seed=0)
    gold, test_rows = [row.gold for row in data.test], len(data.train) + np.arange(len(data.test))
    print("kernel\tdimensions\tcross-validated\ttest")
    for name, kernel, trees in cases():
        for dim in (16384, 32768):
            vectors = DistributedTrees(kernel, dim).transform(trees)
            no_features = np.empty((len(trees), 0))
            values = Values(no_features, no_features, {name: vectors @ vectors.T})
            svm, record = train_svm(values, targets, C=[1, 3, 10, 30])
            test = 100 * (svm.predict(values, test_rows) == gold).mean()
            print(name, dim, f"{record.validated.value:.1f}", f"{test:.1f}", sep="\t", flush=True)


def plot():
    figure = Figure(figsize=(9, 6), layout="constrained")
    (by_dim, by_lam) = figure.subplots(2, 2, sharex="col", sharey="row").T
    for name, kernel, trees in cases():
        trees = trees[:COMPARED]
        for axes, xs, rows in (
            (by_dim, DIMENSIONS, [agreement(kernel, trees, dim) for dim in DIMENSIONS]),
            (by_lam, LAMBDAS, [agreement(replace(kernel, lam=x), trees, 8192) for x in LAMBDAS]),
        ):
            print(name, *(f"{x}: {r:.3f}, {e:.4f}" for x, (r, e) in zip(xs, rows, strict=True)))
            axes[0].plot(xs, [error for _, error in rows], "o-", label=name)
            axes[1].plot(xs, [rho for rho, _ in rows], "o-")
    by_dim[0].set(ylabel="mean absolute error", ylim=0)
    by_dim[1].set(xlabel="dimensions, at λ = 0.4", ylabel="Spearman's ρ", xscale="log")
    by_dim[1].set_xticks(DIMENSIONS, [f"{dim:,}" for dim in DIMENSIONS])
    by_dim[1].minorticks_off()
    by_lam[1].set(xlabel="λ, at 8,192 dimensions")
    by_lam[0].legend(frameon=False)
    for axes in figure.axes:
        axes.grid(color="#e8e8e8")
    with matplotlib.rc_context({"svg.hashsalt": "treekernels", "svg.fonttype": "none"}):
        figure.savefig("docs/distributed-trees.svg", metadata={"Date": None})


if __name__ == "__main__":
    modes = {"agreement": at_the_default_size, "accuracy": accuracy, "plot": plot}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("mode", choices=modes)
    modes[parser.parse_args().mode]()
