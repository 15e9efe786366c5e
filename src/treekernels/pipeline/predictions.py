"""A model's predictions for a task's rows, from the files of the stages before."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from treekernels.data.datasets import Row, queries_of
from treekernels.learning.metrics import ranks
from treekernels.models.values import gathered
from treekernels.pipeline.value_files import read_landmarks, read_values
from treekernels.storage.models import read_own_model
from treekernels.utils.text import rows_as_tsv


def predictions(path: str, rows: int) -> Any:
    """Predict a task's last rows, from the kernel values that the model names.

    Without test rows, a training row's is that of the model that did not see its fold.
    """
    if (model := read_own_model(path)).record.held_out:
        return model.record.held_out
    paths, takes_vectors = model.stages["values"], model.spec.training.takes_vectors
    outputs, landmarks = list(map(read_values, paths)), read_landmarks(paths[0])
    values = gathered(model.parts, outputs, takes_vectors, landmarks)
    return model.weights.predict(values, np.arange(len(values.features))[-rows:])


def predictions_tsv(rows: Sequence[Row], predicted: Any, ranked: bool) -> str:
    """A set of labels is a JSON list, and a query is named by its first row's id."""
    table = {"id": [row.id for row in rows], "gold": _cells(row.gold for row in rows)}
    table["predicted"] = _cells(predicted)
    if ranked:
        first: dict[str, int] = {}
        each = zip(queries_of(rows), table["id"], strict=True)
        table["query"] = [first.setdefault(query, own) for query, own in each]
        table["rank"] = ranks(np.array(predicted), table["query"]).tolist()
    return rows_as_tsv([table, *zip(*table.values(), strict=True)])


def _cells(values: Iterable[Any]) -> list[Any]:
    return [json.dumps(v, ensure_ascii=False) if isinstance(v, tuple | list) else v for v in values]
