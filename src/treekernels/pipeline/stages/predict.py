from dataclasses import replace

import numpy as np
import pandas as pd

from treekernels.data.datasets import Dataset
from treekernels.kernels.values import read_columns, read_landmarks, read_values
from treekernels.learning.models import Blend, Classifier, load_model
from treekernels.learning.parts import Parts
from treekernels.utils.tsv import write_tsv


def run(output: str, *, model: str, dataset: str, values: list[str]) -> None:
    """For the test rows or, without any, for each training row while its fold was held out."""
    (stored, record), data = load_model(model), Dataset.load(dataset)
    rows = data.test or data.train
    values = record["values"]  # a selected model needs only some of those that were planned
    if "held_out" in record:
        predicted = record["held_out"]
    elif isinstance(stored, Blend):
        parts = Parts.read(values, record["kinds"])
        predicted = stored.predict(parts, np.arange(len(parts.features))[-len(rows) :])
    elif isinstance(stored, Classifier):
        if (landmarks := read_landmarks(values[0])) is not None:
            stored = replace(stored, support=landmarks.searchsorted(stored.support))
        predicted = stored.predict(read_values(values[0])[-len(rows) :])
    else:
        predicted = stored.predict(read_columns(values)[-len(rows) :])
    table = {
        "id": [row.id for row in rows],
        "gold": [row.gold for row in rows],
        "predicted": predicted,
    }
    write_tsv(output, pd.DataFrame(table))
