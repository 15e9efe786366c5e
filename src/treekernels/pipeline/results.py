"""A config's tables, and the record of what made them."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import pandas as pd

from treekernels.learning.scores import CLASS_METRICS, paired_tests, score
from treekernels.parsing.choice import read_choice
from treekernels.space.word_space import WordSpace
from treekernels.utils.store import Format
from treekernels.utils.tsv import read_tsv

FORMAT = Format("results", 1)
PACKAGES = (
    *("treekernels", "snakemake", "numpy", "scipy", "numba", "scikit-learn", "pandas"),
    *("simplemma", "spacy", "stanza", "torch", "transformers", "onnxruntime"),
)


def scores_table(
    predictions: Mapping[str, str], metric: str, seed: int, published: Mapping[str, float]
) -> pd.DataFrame:
    gold, predicted = _predictions(predictions, metric)
    return pd.DataFrame(
        {"model": model, "metric": metric, **score(metric, gold, own, seed)._asdict()}
        | {"paper": published.get(model)}
        for model, own in predicted.items()
    )


def comparisons_table(predictions: Mapping[str, str], metric: str, seed: int) -> pd.DataFrame:
    return pd.DataFrame(paired_tests(metric, *_predictions(predictions, metric), seed))


def with_selection(scores: pd.DataFrame, records: list[Any], comparisons: str) -> pd.DataFrame:
    tests = read_tsv(comparisons).query("other == 'selected'").set_index("model")
    return scores.assign(
        validated=[record["validated"] for record in records],
        p_selected=scores.model.map(tests.p),
        stands_for=[record.get("selected") for record in records],
    )


def provenance(
    config: Mapping[str, Any], parser: str, space: str, encoder: dict[str, str] | None, **more: Any
) -> dict[str, Any]:
    """`parser` and `space` are their files, or empty."""
    record: dict[str, Any] = {"parser": None, "space": None, "encoder": encoder}
    if choice := parser and read_choice(parser):
        record["parser"] = {key: choice[key] for key in ("name", "description", "passed_over")}
    if space:
        size = {"words": len(vectors := WordSpace.load(space)), "dim": vectors.dim}
        record["space"] = {"path": space, **size, "tokens": None, "warnings": []} | vectors._corpus
    versions = {"python": platform.python_version()}
    for name in PACKAGES:
        with suppress(PackageNotFoundError):  # an extra that is not installed
            versions[name] = version(name)
    return FORMAT.header() | record | more | {"versions": versions, "config": config}


def _predictions(paths: Mapping[str, str], metric: str) -> tuple[Any, dict[str, Any]]:
    tables = {
        model: read_tsv(path, as_text=metric in CLASS_METRICS) for model, path in paths.items()
    }
    gold = next(iter(tables.values())).gold.to_numpy()
    return gold, {model: table.predicted.to_numpy() for model, table in tables.items()}
