"""The sample's rows, for estimators."""

import random

from workflows import ROOT

from treekernels.data.rows import Data
from treekernels.data.table import Layout
from treekernels.trees.forms import build_tree
from treekernels.trees.sentence import Word

FOLDER = ROOT / "tests/sample"


def _read(name):
    rows = Data.read(FOLDER / name, Layout()).rows()
    texts = [tuple(row.texts) if len(row.texts) == 2 else row.texts[0] for row in rows]
    return texts, [row.gold for row in rows]


TEXTS, LABELS = _read("questions_train.label")
NEW_TEXTS, NEW_LABELS = _read("questions_test.label")
PAIRS, SCORES = _read("captions_train.tsv")
NEW_PAIRS, NEW_SCORES = _read("captions_test.tsv")


def random_trees(count, form, lemmas, relations, seed=0, longest=7):
    pick = random.Random(seed)

    def word(index):
        lemma, head = pick.choice(lemmas), pick.randrange(index) if index else -1
        return Word(
            lemma, lemma, pick.choice("NV"), head, pick.choice(relations) if index else "root"
        )

    lengths = [pick.randint(1, longest) for _ in range(count)]
    return [build_tree([word(index) for index in range(length)], form) for length in lengths]
