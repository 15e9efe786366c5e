from collections.abc import Mapping
from typing import Any

import numpy as np

from treekernels.data.datasets import Dataset
from treekernels.errors import located
from treekernels.kernels.values import read_columns, read_landmarks, read_values
from treekernels.learning.classification import train_classifier
from treekernels.learning.models import Model, save_model
from treekernels.learning.regression import train_regressor


def run(
    output: str,
    *,
    task: str,
    learner: str,
    search: Mapping[str, Any],
    dataset: str,
    values: list[str],
) -> None:
    rows = Dataset.load(dataset).train
    n, gold = len(rows), np.array([row.gold for row in rows])
    texts = ["\t".join(sorted(row.texts)) for row in rows]
    model: Model
    with located(f"task {task}"):
        if learner == "svm":
            matrix, landmarks = read_values(values[0]), read_landmarks(values[0])
            model, record = train_classifier(matrix, gold, texts, landmarks=landmarks, **search)
        else:
            model, record = train_regressor(read_columns(values)[:n], gold, texts, **search)
    save_model(output, model, record)
