from collections.abc import Mapping
from typing import Any

import numpy as np

from treekernels.data.landmarks import choose_landmarks
from treekernels.learning.search import class_folds
from treekernels.learning.tuning import climb, soft_errors, unexplained
from treekernels.measures.texts import Texts
from treekernels.pipeline.model_names import TUNED
from treekernels.utils.files import write_json


def run(
    output: str,
    *,
    kernel: Any,
    grid: Mapping[str, list[Any]],
    rows: int,
    folds: int,
    seed: int,
    threads: int,
    **files: Any,
) -> None:
    texts = Texts(**files, threads=threads)
    sample = choose_landmarks(len(texts.data.train), rows, seed)
    drawn = [texts.data.train[row] for row in sample]
    gold = np.array([row.gold for row in drawn])
    pairs = len(drawn[0].texts) == 2
    # Other folds than those of the cross-validated score, which would else be flattered more.
    fold = None if pairs else class_folds(gold, [row.key for row in drawn], folds, seed + 1)

    def loss(options: dict[str, Any]) -> float:
        spec = kernel | {"options": kernel["options"] | options}
        if fold is None:
            return unexplained(texts.paired(spec, sample)[:, 0], gold)
        return soft_errors(texts.among(spec, sample), gold, fold)

    start = {name: kernel["options"][name] for name in grid}
    write_json(output, TUNED.header() | {"options": climb(start, grid, loss)})
