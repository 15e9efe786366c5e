"""Score linear models on a UIUC model's heaviest fragments, beside other choices of as many.

    python benchmarks/fragments.py results

The folder is the default run's. Features and C are chosen on the training rows alone.
"""

import argparse
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC

from treekernels import SPTK
from treekernels.data.datasets import Dataset
from treekernels.explain.mining import heaviest, one_of_each_family, values_of
from treekernels.kernels.engine.occurrences import FragmentSpace
from treekernels.storage.models import read_model
from treekernels.trees.tree_file import read_trees
from treekernels.utils.text import read_tsv
from treekernels.utils.vectors import unit_rows

SIZES, POOL, C = (100, 1000, 10_000), 30_000, [0.3, 3, 30]


def accuracy(features, labels, gold):
    """Fit a linear SVM to the rows' features at unit length, and score it on the test rows."""
    rows = csr_matrix(unit_rows(features.T), dtype=float)
    svm = GridSearchCV(LinearSVC(tol=1e-2, random_state=0), {"C": C}, cv=3)
    return 100 * svm.fit(rows[: len(labels)], labels).score(rows[len(labels) :], gold)


def in_turn(sides):
    """Take each class's first fragments for and against, then its second ones, and so on."""
    found = filter(None, chain.from_iterable(zip_longest(*sides)))
    return list({each[1:]: each for each in found}.values())


def by_chi_squared(features, labels):
    return np.argsort(-np.nan_to_num(chi2(features[:, : len(labels)].T, labels)[0]), kind="stable")


def choices(model, trees, labels):
    """Yield each way to choose fragments, with their values: a row for each, the best first."""
    space = FragmentSpace(model.parts[0].kernel, trees)
    alpha, is_training = np.zeros((len(trees), len(model.weights.labels))), space.row < len(labels)
    alpha[model.weights.support] = model.weights.weights
    sides, complete = heaviest(space, alpha, max(SIZES), is_training)
    assert complete
    yield "heaviest", values_of(in_turn(sides)[: max(SIZES)])
    families = [one_of_each_family(side, SIZES[1] // 6) for side in sides]
    yield "heaviest, one of each family", values_of(in_turn(families))

    if isinstance(model.parts[0].kernel, SPTK):  # its frequent fragments are nearly all alike
        return
    ones = (np.arange(len(trees)) < len(labels))[:, None].astype(float)
    values = values_of(heaviest(space, ones, POOL, is_training)[0][0])
    values /= values[:, : len(labels)].max(axis=1, keepdims=True)  # or the decays would choose
    yield "most frequent", values
    yield "chi-squared", values[by_chi_squared(values, labels)[: max(SIZES)]]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", type=Path)
    parser.add_argument("--models", nargs="*", default=["csptk_sum_clct", "ptk_grct"])
    given = parser.parse_args()

    def stage(pattern):
        return max(given.results.glob(f"stages/{pattern}"), key=lambda path: path.stat().st_mtime)

    data, scores = (
        Dataset.load(stage("datasets/uiuc-*")),
        read_tsv(given.results / "uiuc/scores.tsv"),
    )
    labels, gold = ([row.gold for row in rows] for rows in (data.train, data.test))

    def show(name, features):
        sizes = (size for size in SIZES if size <= len(features))
        cells = (f"{accuracy(features[:size], labels, gold):.1f}" for size in sizes)
        print(name, *cells, sep="\t", flush=True)

    print("features", *SIZES, sep="\t")
    for name in given.models:
        model = read_model(given.results / "uiuc/models" / name)
        print(f"{name}, the kernel: {scores.value[scores.model == name].item()}")
        trees = read_trees(stage(f"trees/uiuc-{model.parts[0].form}-*"))
        for way, features in choices(model, trees, labels):
            show(f"{name}, {way}", features)

    counter = CountVectorizer(token_pattern=r"\S+", ngram_range=(1, 3), binary=True)
    ngrams = counter.fit(data.texts[: len(data.train)]).transform(data.texts).T.tocsr()
    best = by_chi_squared(ngrams, labels)[: max(SIZES)]
    show("word n-grams, chi-squared", ngrams[best].astype(np.float32).toarray())


if __name__ == "__main__":
    main()
