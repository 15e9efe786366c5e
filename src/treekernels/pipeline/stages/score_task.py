from collections.abc import Mapping

import pandas as pd

from treekernels.learning.scores import score
from treekernels.tsv import read_tsv, write_tsv


def run(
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
