from collections.abc import Mapping
from typing import Any

import numpy as np

from treekernels.data.datasets import Dataset
from treekernels.kernels.values import read_columns, read_landmarks, read_values
from treekernels.learning.blend import train_blend
from treekernels.learning.classification import train_classifier, train_feature_classifier
from treekernels.learning.models import Model, save_model
from treekernels.learning.parts import Parts
from treekernels.learning.regression import train_regressor
from treekernels.utils.errors import located


def run(
    output: str,
    *,
    task: str,
    learner: str,
    search: Mapping[str, Any],
    dataset: str,
    values: list[str],
    kinds: Mapping[str, str] = {},
) -> None:
    data = Dataset.load(dataset)
    gold, keys = np.array([row.gold for row in data.train]), [row.key for row in data.train]
    model: Model
    with located(f"task {task}"):
        if learner == "blend":
            parts, rows = Parts.read(values, kinds), np.arange(len(gold))
            model, record = train_blend(parts, rows, gold, keys, **search)
            record["kinds"] = kinds
        elif learner in ("svm", "linear_svm"):
            matrix, landmarks = read_values(values[0]), read_landmarks(values[0])
            model, record = train_classifier(
                matrix, gold, keys, landmarks=landmarks, vectors=learner != "svm", **search
            )
        else:
            train: Any = train_regressor if learner == "svr" else train_feature_classifier
            model, record = train(read_columns(values)[: len(gold)], gold, keys, **search)
    if data.test:
        del record["held_out"]
    save_model(output, model, record)
