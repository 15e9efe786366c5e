from collections.abc import Mapping

import pandas as pd

from treekernels.learning.models import load_model
from treekernels.learning.scores import score
from treekernels.utils.tsv import read_tsv, write_tsv


def run(
    output: str,
    *,
    predictions: Mapping[str, str],
    metric: str,
    published: Mapping[str, float],
    seed: int,
    models: Mapping[str, str] | None = None,
    comparisons: str | None = None,
) -> None:
    rows = []
    for model, path in predictions.items():
        table = read_tsv(path, as_text=metric == "accuracy")
        found = score(metric, table.gold.to_numpy(), table.predicted.to_numpy(), seed)
        rows.append(
            {"model": model, "metric": metric, **found._asdict(), "paper": published.get(model)}
        )
    scores = pd.DataFrame(rows)
    if models and comparisons:
        records = [load_model(models[model])[1] for model in predictions]
        tests = read_tsv(comparisons).query("other == 'selected'").set_index("model")
        scores["validated"] = [record["validated"] for record in records]
        scores["p_selected"] = scores.model.map(tests.p)
        scores["stands_for"] = [record.get("selected") for record in records]
    write_tsv(output, scores)
