"""TF-IDF with scikit-learn's linear SVM or SVR, on a data set that a run has stored.

    python benchmarks/tfidf_baseline.py pearson results/stages/datasets/msrvid-*.json

A relation also has a vector for each entity, and one for the words between them. A pair has the
products and both differences of its texts' vectors, and their cosine. C is chosen in three folds.
"""

import argparse
import re

from few_labels import tfidf_svm
from scipy import sparse
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import LinearSVC, LinearSVR

from treekernels.data.datasets import Dataset
from treekernels.learning.metrics import RANK_METRICS
from treekernels.learning.validation import GroundTruth

ENTITIES = re.compile(r"<e[12]>(.*?)</e[12]>(.*)<e[12]>(.*?)</e[12]>")


def features(data):
    rows = data.train + data.test
    ngrams = tfidf_svm()[0].fit([text for row in data.train for text in row.texts])
    a, *second = map(ngrams.transform, zip(*(row.texts for row in rows), strict=True))
    if second:
        both, change = a.multiply(second[0]), a - second[0]
        return sparse.hstack([both, change.maximum(0), change.minimum(0), both.sum(axis=1)], "csr")
    found = [ENTITIES.search(row.texts[0]) for row in rows]
    spans = zip(*(each.groups() for each in found), strict=True) if all(found) else ()
    return sparse.hstack([a, *map(ngrams.transform, spans)], "csr")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("metric")
    parser.add_argument("dataset")
    given = parser.parse_args()
    data, ranked = Dataset.load(given.dataset), given.metric in RANK_METRICS
    scored = isinstance(data.train[0].gold, float)
    train, test = (GroundTruth.of(rows, scored, 3, 0, ranked) for rows in (data.train, data.test))
    train.metric = test.metric = given.metric
    X, count = features(data), len(data.train)
    kind = LinearSVC if not scored else LinearSVR
    loss = "squared_epsilon_insensitive" if scored else "squared_hinge"

    def validated(model):
        held_out = cross_val_predict(model, X[:count], train.gold, cv=PredefinedSplit(train.fold))
        return train.measure(held_out)

    best = max((kind(C=C, loss=loss, random_state=0) for C in (0.01, 0.1, 1, 10)), key=validated)
    print(f"C = {best.C}: {test.measure(best.fit(X[:count], train.gold).predict(X[count:])):.3f}")


if __name__ == "__main__":
    main()
