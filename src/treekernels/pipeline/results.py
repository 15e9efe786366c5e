"""A config's tables, and the record of what made them."""

import json
import platform
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import numpy as np
import pandas as pd

from treekernels.data.datasets import Dataset, gold_array
from treekernels.learning.intervals import paired_tests, score
from treekernels.learning.metrics import PERCENTAGES, RANK_METRICS, plain_name
from treekernels.learning.validation import FitRecord, GroundTruth
from treekernels.models.learners import Training
from treekernels.parsing.parsers import read_parser_record
from treekernels.report.training import training_report
from treekernels.space.word_space import WordSpace
from treekernels.utils.store import Format
from treekernels.utils.text import read_tsv

FORMAT = Format("results", 1)
PACKAGES = (
    *("treekernels", "snakemake", "numpy", "scipy", "numba", "scikit-learn", "pandas"),
    *("simplemma", "spacy", "stanza", "torch", "transformers", "onnxruntime"),
)


def scores_table(
    predictions: Mapping[str, str],
    data: Dataset,
    metric: str,
    seed: int,
    published: Mapping[str, float],
    unlearnt: Container[str] = (),
) -> pd.DataFrame:
    """Score each model. Without test rows, all but the `unlearnt` were cross-validated."""
    metric, truth, predicted = _predictions(predictions, data, metric)
    gold, groups, queries = truth.gold, truth.groups, truth.queries
    beside = [other for other in RANK_METRICS if metric in RANK_METRICS and other != metric]

    def row(model: str, own: Any) -> dict[str, Any]:
        how = groups, seed, queries, None if data.test or model in unlearnt else truth.evidence
        cells = {"model": model, "metric": metric, **score(metric, gold, own, *how)._asdict()}
        cells["paper"] = published.get(model)
        for other in beside:
            cells |= _with_ends(other, score(other, gold, own, *how))
        return cells

    return pd.DataFrame(row(model, own) for model, own in predicted.items())


def _with_ends(name: str, values: Iterable[Any]) -> dict[str, Any]:
    """Name the columns of a further score and its interval."""
    return dict(zip((name, f"{name}_ci_low", f"{name}_ci_high"), values, strict=True))


def comparisons_table(
    predictions: Mapping[str, str], data: Dataset, metric: str, seed: int
) -> pd.DataFrame:
    metric, truth, predicted = _predictions(predictions, data, metric)
    tests = paired_tests(metric, truth.gold, predicted, truth.groups, seed, truth.queries)
    return pd.DataFrame(tests)


def with_selection(
    scores: pd.DataFrame, records: list[FitRecord], comparisons: str
) -> pd.DataFrame:
    """Add the held-out scores, the p-values against `selected`, and what that stands for."""
    tests = read_tsv(comparisons).query("other == 'selected'").set_index("model")
    return scores.assign(
        **_with_ends("validated", np.array([record.validated for record in records]).T),
        p_selected=scores.model.map(tests.p),
        stands_for=[record.selected for record in records],
    )


def with_encoders(scores: pd.DataFrame, encoders: Mapping[str, str]) -> pd.DataFrame:
    """Add the encoder of each row, if any has one."""
    names = scores.stands_for.fillna(scores.model) if "stands_for" in scores else scores.model
    return scores.assign(encoder=names.map(encoders)) if encoders else scores


def training_reports(
    trainings: Mapping[str, Training], records: Mapping[str, FitRecord], baseline: str | None
) -> str:
    """What `train` would print for each model. The bag of words is shown if it is among them."""
    reports = []
    for name, training in trainings.items():
        record = records[name]
        if baseline and baseline in records and not training.leaves_one_out:
            record = replace(record, baseline=records[baseline].validated)
        reports.append(f"== {name}\n{training_report(name, training, record)}\n")
    return "\n".join(reports)


def provenance(
    config: Mapping[str, Any], parser: str, space: str, encoder: dict[str, str] | None, **more: Any
) -> dict[str, Any]:
    """The content of provenance.json. `parser` and `space` are paths, or empty if unused."""
    record: dict[str, Any] = {"parser": None, "space": None, "encoder": encoder}
    if choice := parser and read_parser_record(parser):
        record["parser"] = {key: choice[key] for key in ("name", "description")}
    if space:
        size = {"words": len(vectors := WordSpace.load(space)), "dim": vectors.dim}
        record["space"] = {"path": space, **size, "tokens": None, "warnings": []} | vectors._corpus
    versions = {"python": platform.python_version()}
    for name in PACKAGES:
        with suppress(PackageNotFoundError):  # an extra that is not installed
            versions[name] = version(name)
    return FORMAT.header() | record | more | {"versions": versions, "config": config}


def _predictions(
    paths: Mapping[str, str], data: Dataset, metric: str
) -> tuple[str, GroundTruth, dict[str, Any]]:
    """The metric's plain name, the predicted rows' truth, and each model's predictions."""

    def values(cells: pd.Series) -> Any:
        sets = (tuple(json.loads(cell)) for cell in cells)
        return gold_array(sets) if metric == "micro_f1" else cells.to_numpy()

    tables = {name: read_tsv(path, as_text=metric in PERCENTAGES) for name, path in paths.items()}
    first = next(iter(tables.values()))
    predicted = {name: values(table.predicted) for name, table in tables.items()}
    truth = GroundTruth.of(data.test or data.train, False, 0, 0, ranked="query" in first)
    truth.gold = values(first.gold)  # spelt as the predictions are
    return plain_name(metric, (row.gold for row in data.train)), truth, predicted
