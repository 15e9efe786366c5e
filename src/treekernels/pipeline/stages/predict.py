from dataclasses import replace

import pandas as pd

from treekernels.data.datasets import Dataset
from treekernels.kernels.values import read_columns, read_landmarks, read_values
from treekernels.learning.models import Classifier, load_model
from treekernels.tsv import write_tsv


def run(output: str, *, model: str, dataset: str, values: list[str]) -> None:
    stored, data = load_model(model)[0], Dataset.load(dataset)
    n = len(data.train)
    if isinstance(stored, Classifier):
        if (landmarks := read_landmarks(values[0])) is not None:
            stored = replace(stored, support=landmarks.searchsorted(stored.support))
        predicted = stored.predict(read_values(values[0])[n:])
    else:
        predicted = stored.predict(read_columns(values)[n:])
    table = {
        "id": [row.id for row in data.test],
        "gold": [row.gold for row in data.test],
        "predicted": predicted,
    }
    write_tsv(output, pd.DataFrame(table))
