from collections.abc import Mapping
from typing import Any

import numpy as np

from treekernels.data.datasets import Dataset
from treekernels.kernels.values import read_columns
from treekernels.learning.models import Model, Unsupervised, load_model, save_model
from treekernels.learning.scores import pearson
from treekernels.utils.files import read_json


def run(
    output: str,
    *,
    trained: str | None = None,
    among: Mapping[str, str] | None = None,
    tuned: Mapping[str, str] = {},
    **description: Any,
) -> None:
    """Put a model among this config's results. Configs share the training itself."""
    if among:
        save_model(output, *_selected(among))
        return
    model, record = load_model(trained) if trained else _unsupervised(**description)
    options = {kernel: read_json(path)["options"] for kernel, path in tuned.items()}
    save_model(output, model, description | record | {"tuned": options})


def _unsupervised(dataset: str, values: list[str], **_: Any) -> tuple[Model, dict[str, Any]]:
    """It fits nothing, so its score on the training pairs stands for a cross-validated one."""
    gold = np.array([row.gold for row in Dataset.load(dataset).train])
    return Unsupervised(), {"validated": float(pearson(read_columns(values)[: len(gold), 0], gold))}


def _selected(among: Mapping[str, str]) -> tuple[Model, dict[str, Any]]:
    """The best in cross-validation, and the first on a tie."""
    loaded = {name: load_model(path) for name, path in among.items()}
    best = max(loaded, key=lambda name: np.nan_to_num(loaded[name][1]["validated"], nan=-np.inf))
    return loaded[best][0], loaded[best][1] | {"selected": best}
