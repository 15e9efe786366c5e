"""Samples of public tasks with `auto`'s Gram matrices, for audit.py and suggest.py.

The matrices are computed once, and the learner runs on slices of them. So there are no trees, word
weights or classes' names, and the encoder's mean and TF-IDF's frequencies come from all of a
sample's texts.
"""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from treekernels.data.datasets import gold_array
from treekernels.data.groups import example_key, group_rows
from treekernels.data.rows import Data, Shape
from treekernels.data.table import Layout
from treekernels.learning.validation import GroundTruth
from treekernels.learning.weights import Values
from treekernels.models.config import default_config
from treekernels.models.fitting import Source
from treekernels.models.inputs import prepare
from treekernels.models.model import Examples, Model, ModelSpec
from treekernels.models.resolve import TREELESS
from treekernels.models.tasks import task_for
from treekernels.models.texts import Texts
from treekernels.models.values import fitted, forests_of
from treekernels.utils.vectors import shuffled

REPORTED, DEVELOPED_ON = slice(0, 1200), slice(1500, 2700)  # of the shuffled rows

# The files, their layout, and the metric.
TASKS = {
    "uiuc": ("uiuc/train_5500.label", Layout("uiuc"), "accuracy"),
    "banking77": ("banking77/train.csv", Layout(), "accuracy"),
    "counterfactual": (
        "counterfactual/EN_train.tsv",
        Layout(columns={"label": "is_counterfactual"}),
        "mcc",
    ),
    "reviews": ("cr/custrev.all", Layout("label-first", skip_incomplete=True), "accuracy"),
    "emotion": ("emotion/train.txt", Layout(columns={"label": "label_name"}), "accuracy"),
    "sst": ("sst/stsa.fine.train", Layout("label-first"), "pearson"),
    "nlupp": ("nlupp/banking/fold*.json", Layout(), "micro_f1"),
}


class Sample(NamedTuple):
    spec: ModelSpec
    texts: Texts
    gold: np.ndarray
    metric: str
    values: Values
    sentence_vectors: np.ndarray

    def fit(self, rows: np.ndarray, gold: np.ndarray) -> Model:
        """Train on some rows, whose labels are `gold`. The model has only weights and a record."""
        groups, training = (
            group_rows(self.texts.among(rows).strings, gold.tolist()),
            self.spec.training,
        )
        targets = GroundTruth(
            gold, groups.numbers, training.task.scored, 5, 0, copies=groups.copies
        )
        weights, record = training.fit(self.values.among(rows), targets)
        return Model(
            self.spec, [], weights, record, Examples([], [], {}, rows), None, [], None, groups.seen
        )


def sample_of(name: str, given: argparse.Namespace) -> Sample:
    pattern, layout, metric = TASKS[name]
    like = Shape(scored=metric == "pearson", sets=metric == "micro_f1")
    files = sorted(given.folder.glob(pattern))
    rows = [row for file in files for row in Data.read(file, layout, like=like).rows()]
    rows = list(
        {example_key(row.texts): row for row in rows}.values()
    )  # or a test row could be trained on
    rows = [rows[at] for at in shuffled(len(rows), 0)[DEVELOPED_ON if given.develop else REPORTED]]
    spec = prepare(TREELESS, task_for(like), default_config(), "")
    texts = Texts.of_rows(rows, spec.parser, spec.collapsed)
    if not (path := given.cache / f"{name}{'-develop' * given.develop}.npz").exists():
        given.cache.mkdir(parents=True, exist_ok=True)
        np.savez(path, **_arrays(spec, texts))
    arrays, none = dict(np.load(path)), np.empty((len(rows), 0))
    vectors, gold = arrays.pop("vectors"), gold_array(row.gold for row in rows)
    return Sample(spec, texts, gold, metric, Values(none, none, arrays), vectors)


def _arrays(spec: ModelSpec, texts: Texts) -> dict[str, Any]:
    both = zip(spec.parts, forests_of(spec.parts, texts), strict=True)
    parts = {part.name: fitted(part, trees) for part, trees in both}
    values = Source().values(spec.training, list(parts.values()), texts, None)
    matrices = values.among(np.arange(len(texts))).matrices
    sentence = parts["sentence"]
    return matrices | {"vectors": sentence.kernel.vectors(texts.trees(sentence.form))}


def arguments(description: str, tasks: list[str], seeds: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cache", type=Path, help="a folder for the matrices")
    parser.add_argument("--tasks", nargs="+", default=tasks, choices=TASKS)
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument("--develop", action="store_true", help="other rows, to choose methods on")
    return parser.parse_args()
