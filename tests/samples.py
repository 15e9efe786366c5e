"""The sample's rows, for estimators."""

from workflows import ROOT

from treekernels.data.rows import Data
from treekernels.data.table import Layout

FOLDER = ROOT / "tests/sample"


def _read(name):
    rows = Data.read(FOLDER / name, Layout()).rows()
    texts = [tuple(row.texts) if len(row.texts) == 2 else row.texts[0] for row in rows]
    return texts, [row.gold for row in rows]


TEXTS, LABELS = _read("questions_train.label")
NEW_TEXTS, NEW_LABELS = _read("questions_test.label")
PAIRS, SCORES = _read("captions_train.tsv")
NEW_PAIRS, NEW_SCORES = _read("captions_test.tsv")
