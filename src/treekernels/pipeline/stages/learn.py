from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from treekernels.data.datasets import Dataset
from treekernels.errors import located
from treekernels.kernels.gram_files import read_values
from treekernels.learning.models import Classifier, Model, Unsupervised, load_model, save_model
from treekernels.learning.scores import score
from treekernels.tsv import read_tsv, write_tsv


def _features(values: list[str]) -> np.ndarray:
    return np.column_stack([read_values(path) for path in values]).astype(float)


def train_model(
    output: str,
    *,
    learner: str,
    search: Mapping[str, Any],
    kernels: list[Any],
    dataset: str,
    values: list[str],
) -> None:
    model: Model = Unsupervised()
    record: dict[str, Any] = {}
    if learner != "unsupervised":
        from treekernels.learning.training import train_classifier, train_regressor

        rows = Dataset.load(dataset).train
        n, gold = len(rows), np.array([row.gold for row in rows])
        texts = ["\t".join(sorted(row.texts)) for row in rows]
        with located(f"task {Path(output).parent.parent.name}"):
            if learner == "svm":
                gram = read_values(values[0])[:n, :n]
                model, record = train_classifier(gram, gold, texts, **search)
            else:
                model, record = train_regressor(_features(values)[:n], gold, texts, **search)
    save_model(output, model, {"kernels": kernels, "dataset": dataset, "values": values, **record})


def predict(output: str, *, model: str, dataset: str, values: list[str]) -> None:
    stored, data = load_model(model)[0], Dataset.load(dataset)
    n = len(data.train)
    x = read_values(values[0])[n:, :n] if isinstance(stored, Classifier) else _features(values)[n:]
    table = {
        "id": [row.id for row in data.test],
        "gold": [row.gold for row in data.test],
        "predicted": stored.predict(x),
    }
    write_tsv(output, pd.DataFrame(table))


def score_task(
    output: str,
    *,
    predictions: Mapping[str, str],
    metric: str,
    published: Mapping[str, float],
    seed: int,
) -> None:
    rows = []
    for model, path in predictions.items():
        table = read_tsv(path, as_text=metric == "accuracy")
        found = score(metric, table.gold.to_numpy(), table.predicted.to_numpy(), seed)
        rows.append(
            {"model": model, "metric": metric, **found._asdict(), "paper": published.get(model)}
        )
    write_tsv(output, pd.DataFrame(rows))
