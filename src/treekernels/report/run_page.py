"""A run's report: one HTML page that needs no other file."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import yaml

from treekernels.data.datasets import Dataset
from treekernels.learning.intervals import class_scores
from treekernels.learning.metrics import CLASS_METRICS
from treekernels.learning.validation import FitRecord
from treekernels.report.changes import Changes
from treekernels.report.confusions import confusion_matrices, confusions
from treekernels.report.figures import TITLES, with_interval
from treekernels.report.page import data_url, render, sections_of, whole_page
from treekernels.report.tables import readable, readable_agreement, readable_errors
from treekernels.trees.draw import draw
from treekernels.trees.forms import Source, tree_of
from treekernels.trees.splitting import split_text
from treekernels.trees.tokens import untagged

EXAMPLE_WORDS = 6  # enough to show nesting, and still narrow enough for a page


class TaskResults(NamedTuple):
    name: str
    dataset: Dataset
    scores: pd.DataFrame
    plots: Sequence[bytes]  # SVG: of the scores, and of the learning curves if there are any
    models: Mapping[str, FitRecord]
    predictions: Mapping[str, pd.DataFrame]
    fragments: Mapping[str, str] = {}  # the page of a model's, by its name


def run_page(
    tasks: Sequence[TaskResults],
    parses: Iterable[Source] | None,
    agreement: pd.DataFrame | None,
    errors: list[dict[str, Any]],
    provenance: Mapping[str, Any],
    changes: Changes | None,
) -> str:
    """Render the report. `parses` are those of the first task, which gives the example tree."""
    config = provenance["config"]
    section = render(
        "run_page.html",
        changes=changes,
        has_paper=any(task.scores.paper.notna().any() for task in tasks),
        tasks=[_section(task) for task in tasks],
        agreement=None if agreement is None else readable_agreement(agreement),
        errors=readable_errors(errors),
        example=parses and _example(tasks[0], parses, **config["trees"]),
        settings=yaml.safe_dump(config, sort_keys=False, allow_unicode=True),
        **provenance,
    )
    return whole_page("treekernels report", section)


def _example(task: TaskResults, parses: Iterable[Source], collapsed: bool) -> dict[str, Any]:
    text, source = min(
        zip(task.dataset.texts, parses, strict=True),
        key=lambda example: abs(len(example[0].split()) - EXAMPLE_WORDS),
    )
    form = next(iter(source)) if isinstance(source, dict) else "clct"
    first, *others = tree_of(source, form, collapsed).sentences()
    text = split_text(text)[0] if others else untagged(text)
    return {"text": text, "tree": draw(first), "given": isinstance(source, dict)}


def _section(task: TaskResults) -> dict[str, Any]:
    metric, table = task.scores.metric[0], readable(task.scores)
    models = [task.models[name] for name in table.model]
    if task.dataset.test:
        table["cross-validated"] = [with_interval(model.validated, metric) for model in models]
    table["chosen"] = [_choices(model) for model in models]
    section = {
        "name": task.name,
        "metric": TITLES[metric],
        "dataset": task.dataset,
        "table": table,
        "plots": [data_url(plot) for plot in task.plots],
        "confusion": None,
        "fragments": {name: sections_of(page) for name, page in task.fragments.items()},
    }
    if metric in CLASS_METRICS:
        best = max(task.models, key=lambda name: task.models[name].validated.value)
        section |= {"best": best, "confusion": _confusion(task.predictions[best])}
    return section


def _choices(record: FitRecord) -> str:
    if record.selected:
        return record.selected
    choices = [f"{name} {value:.4g}" for name, value in record.chosen.items()]
    if len(record.tuned) == 1:
        choices += [f"{k} {v}" for options in record.tuned.values() for k, v in options.items()]
    if record.landmarks:
        choices.append(f"on {record.landmarks:,} landmarks")
    if record.capped_fits:
        choices.append(f"{record.capped_fits} fit(s) hit the iteration cap")
    return ", ".join(choices) or "-"


def _confusion(predictions: pd.DataFrame) -> str:
    both = predictions.gold, predictions.predicted
    return confusion_matrices(class_scores(*both, np.arange(len(predictions))), confusions(*both))
