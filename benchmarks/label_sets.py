"""Several labels for a text: `auto` beside the sentence vector, on the 20 folds of NLU++.

    python benchmarks/label_sets.py FOLDER/nlupp/banking

A model learns from 1, 2 or 18 consecutive folds, and is scored on all the others.
"""

import argparse
from pathlib import Path

import numpy as np

from treekernels import TextClassifier
from treekernels.data.rows import Data, Shape
from treekernels.data.table import Layout

FOLDS = 20
SENTENCE = {
    "shares": {"words_low": 0, "words_middle": 0, "words_top": 0, "ngrams": 0},
    "candidates": {"trees": 0},
}
MODELS = {
    "auto": {},
    "auto, without the labels' names": {"label_names": False},
    "sentence vector": SENTENCE,
    "sentence vector, without the names": SENTENCE | {"label_names": False},
}


def micro_f1(changes: dict, folds: list, first: int, count: int) -> float:
    turned = folds[first:] + folds[:first]
    train, test = (
        ([row.texts[0] for own in part for row in own], [row.gold for own in part for row in own])
        for part in (turned[:count], turned[count:])
    )
    return 100 * TextClassifier("auto", config={"auto": changes}).fit(*train).score(*test)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 2, 18], help="in folds")
    parser.add_argument("--splits", type=int, default=5)
    arguments = parser.parse_args()
    files = (arguments.folder / f"fold{number}.json" for number in range(FOLDS))
    folds = [Data.read(file, Layout(), like=Shape(sets=True)).rows() for file in files]
    starts = range(0, FOLDS, FOLDS // arguments.splits)
    for count in arguments.sizes:
        for name, changes in MODELS.items():
            scores = [micro_f1(changes, folds, first, count) for first in starts]
            print(f"{count} fold(s)\t{name}\t{np.mean(scores):.1f}", flush=True)
