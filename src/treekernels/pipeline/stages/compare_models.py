from collections.abc import Mapping

import pandas as pd

from treekernels.learning.scores import paired_tests
from treekernels.utils.tsv import read_tsv, write_tsv


def run(output: str, *, predictions: Mapping[str, str], metric: str, seed: int) -> None:
    tables = {m: read_tsv(path, as_text=metric == "accuracy") for m, path in predictions.items()}
    gold = next(iter(tables.values())).gold.to_numpy()
    predicted = {model: table.predicted.to_numpy() for model, table in tables.items()}
    write_tsv(output, pd.DataFrame(paired_tests(metric, gold, predicted, seed)))
