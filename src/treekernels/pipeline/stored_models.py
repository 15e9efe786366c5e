"""Putting a trained model among a config's results."""

import math
import shutil
from collections.abc import Sequence

from treekernels.utils.files import atomic, link_or_copy


def store_only(trained: str, target: str) -> None:
    """Store a copy that shares the arrays. Opening the model would take most of the job's time."""

    def copy(source: str, copied: str) -> None:
        (link_or_copy if source.endswith(".npy") else shutil.copyfile)(source, copied)

    with atomic(target) as folder:
        shutil.copytree(trained, folder, ignore=shutil.ignore_patterns(".*"), copy_function=copy)


def store_best(trained: Sequence[str], names: Sequence[str], target: str) -> None:
    """Store the model that is best in cross-validation, and the first on a tie."""
    from treekernels.storage.models import copy_as_selected, read_record

    scores = [read_record(path).validated.value for path in trained]
    best = max(range(len(scores)), key=lambda at: (not math.isnan(scores[at]), scores[at]))
    copy_as_selected(trained[best], target, names[best])
