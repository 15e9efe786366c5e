from collections.abc import Mapping
from typing import Any

import numpy as np

from treekernels.data.datasets import Dataset
from treekernels.errors import located
from treekernels.kernels.values import read_columns, read_values
from treekernels.learning.models import Model, save_model
from treekernels.learning.training import train_classifier, train_regressor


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
            model, record = train_classifier(read_values(values[0])[:n, :n], gold, texts, **search)
        else:
            model, record = train_regressor(read_columns(values)[:n], gold, texts, **search)
    save_model(output, model, record)
