"""Putting a trained model and its predictions among a config's results."""

import math
import shutil
from collections.abc import Sequence
from typing import Any

from treekernels.utils.files import atomic, link_or_copy


def store_only(model: str, predictions: str, output: Any) -> None:
    """Store a copy that shares the arrays. Opening the model would take most of the job's time."""
    with atomic(output.model) as folder:
        shutil.copytree(model, folder, ignore=shutil.ignore_patterns(".*"), copy_function=_copy)
    with atomic(output.predictions) as file:
        _copy(predictions, file)


def store_best(
    models: Sequence[str], predictions: Sequence[str], names: Sequence[str], output: Any
) -> None:
    """Store the model that is best in cross-validation, and the first on a tie."""
    from treekernels.storage.models import copy_as_selected, read_record

    scores = [read_record(path).validated.value for path in models]
    best = max(range(len(scores)), key=lambda at: (not math.isnan(scores[at]), scores[at]))
    copy_as_selected(models[best], output.model, names[best])
    with atomic(output.predictions) as file:
        _copy(predictions[best], file)


def _copy(source: str, target: Any) -> None:
    (link_or_copy if source.endswith(".npy") else shutil.copyfile)(source, target)
