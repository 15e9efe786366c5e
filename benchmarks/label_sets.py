"""Several labels for a text: `auto` beside simpler models, on the 20 folds of NLU++.

    python benchmarks/label_sets.py FOLDER/nlupp/banking

A model learns from 1, 2 or 18 consecutive folds, and is scored on all the others.
"""

import argparse
from pathlib import Path

import numpy as np
from few_labels import TFIDF_SVM, tfidf_svm
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer

from treekernels import TextClassifier
from treekernels.data.rows import Data, Shape
from treekernels.data.table import Layout

FOLDS = 20
SENTENCE = {
    "shares": {"words_low": 0, "words_middle": 0, "words_top": 0, "ngrams": 0},
    "candidates": {"trees": 0},
    "exact_tokens": None,  # the linear form has no RBF kernel, which is this model's strength
}
MODELS = {
    "auto": {},
    "auto:no-names": {"label_names": False},
    "sentence": SENTENCE,
    "sentence:no-names": SENTENCE | {"label_names": False},
}


def svm_score(train: tuple[list, list], test: tuple[list, list]) -> float:
    """Train an SVM for each label, and give their micro-F1."""
    (_, ngrams), (_, svm) = tfidf_svm().steps
    columns = MultiLabelBinarizer().fit(train[1] + test[1]).transform
    model = make_pipeline(ngrams, OneVsRestClassifier(svm)).fit(train[0], columns(train[1]))
    return f1_score(columns(test[1]), model.predict(test[0]), average="micro")


def micro_f1(name: str, folds: list, first: int, count: int) -> float:
    turned = folds[first:] + folds[:first]
    train, test = (
        ([row.texts[0] for own in part for row in own], [row.gold for own in part for row in own])
        for part in (turned[:count], turned[count:])
    )
    if name == TFIDF_SVM:
        return 100 * svm_score(train, test)
    return 100 * TextClassifier("auto", config={"auto": MODELS[name]}).fit(*train).score(*test)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    names = [*MODELS, TFIDF_SVM]
    parser.add_argument("--models", nargs="+", default=names, choices=names)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 2, 18], help="in folds")
    parser.add_argument("--splits", type=int, default=5)
    arguments = parser.parse_args()
    files = (arguments.folder / f"fold{number}.json" for number in range(FOLDS))
    folds = [Data.read(file, Layout(), like=Shape(sets=True)).rows() for file in files]
    starts = range(0, FOLDS, FOLDS // arguments.splits)
    for count in arguments.sizes:
        for name in arguments.models:
            scores = [micro_f1(name, folds, first, count) for first in starts]
            print(f"{count} fold(s)\t{name}\t{np.mean(scores):.1f}", flush=True)
