from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from treekernels.data.datasets import Dataset
from treekernels.learning.blend import train_blend
from treekernels.learning.parts import Parts
from treekernels.learning.scores import measure
from treekernels.utils.tsv import write_tsv


def run(
    output: str,
    *,
    dataset: str,
    values: list[str],
    kinds: Mapping[str, str],
    search: Mapping[str, Any],
    metric: str,
    sizes: list[int],
    seeds: int,
) -> None:
    """Scores on the test rows or, without any, on the training rows that were not drawn."""
    data, parts = Dataset.load(dataset), Parts.read(values, kinds)
    gold = np.array([row.gold for row in data.train + data.test])
    keys, points = np.array([row.key for row in data.train]), []
    for seed in range(seeds):
        order = np.random.default_rng([search["seed"], seed]).permutation(len(keys))
        for rows in (np.sort(order[:size]) for size in sorted(sizes) if size < len(keys)):
            rest = np.flatnonzero(~np.isin(keys, keys[rows]))
            unseen = np.arange(len(keys), len(gold)) if data.test else rest
            if len(unseen) and len(set(gold[rows])) > 1:
                model, _ = train_blend(parts, rows, gold[rows], keys[rows].tolist(), **search)
                value = measure(metric, gold[unseen], model.predict(parts, unseen))
                points.append((len(rows), seed, value))
    write_tsv(output, pd.DataFrame(points, columns=["size", "seed", "value"]))
