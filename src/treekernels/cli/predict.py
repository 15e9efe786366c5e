import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from treekernels.cli import options
from treekernels.cli.layout_options import layout_options
from treekernels.cli.model_argument import model_argument
from treekernels.cli.output import result_file
from treekernels.data.datasets import queries_of
from treekernels.data.label_sets import SEPARATOR, check_separator
from treekernels.data.rows import Data
from treekernels.data.table import Layout, Table
from treekernels.models import predictions
from treekernels.models.model import Model
from treekernels.models.texts import Texts
from treekernels.utils.errors import InputError, located
from treekernels.utils.text import printable


@click.command()
@model_argument
@click.argument("data", type=Path)
@options.out_option
@click.option(
    "--confidence",
    is_flag=True,
    help="Add the probability of the label or of being relevant, or a score's 90% interval.",
)
@click.option(
    "--top", default=1, type=options.COUNT, metavar="K", help="Add the next labels, up to the Kth."
)
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Leave out a label whose probability is below P.",
)
@layout_options(labelled=False)
def predict(
    model: Model,
    data: Path,
    out: Path | None,
    confidence: bool,
    top: int,
    min_confidence: float | None,
    layout: Layout,
) -> None:
    """Add a column of predictions to DATA, as TSV.

    There is one row for each of DATA's, in order. DATA needs no labels, and may be a plain file
    with a text on each line. A ranker also adds each row's rank within its query.
    """
    source, task, recipe = _read(data, layout, model.columns), model.task, model.recipe
    if source.shape.pairs != (pairs := task.width == 2):
        needed = "pairs (--text-a, --text-b)" if pairs else "single texts (--text)"
        raise InputError(f"{data} holds {source.shape}, but the model needs {needed}")
    rows, least = source.rows(task.entities), min_confidence or 0
    if task.scored and least or top > 1 and not task.has_classes:
        option = "--top" if top > 1 else "--min-confidence"
        raise InputError(f"{option} is not for a model of {task.rows}")
    separator = layout.label_separator or model.label_separator or SEPARATOR
    check_separator(separator, model.weights.labels.tolist() * task.sets)
    with result_file(out, data) as file:
        with located(data):
            decisions = model.decide(Texts.of_rows(rows, recipe.parser, recipe.collapsed))
        if task.scored:
            added = predictions.of_scores(model, decisions, queries_of(rows), confidence)
        elif task.sets:
            added = predictions.of_label_sets(model, decisions, confidence, least, separator)
        else:
            added = predictions.of_classes(model, decisions, confidence, least, top)
        text = _with_columns(source.table, added)
        if file.isatty():
            text = re.sub(r"[^\t\n]+", lambda cell: printable(cell[0]), text)
        file.write(text.encode())


def _read(data: Path, layout: Layout, trained_on: Mapping[str, str]) -> Data:
    """The columns that the user names, or else those of the training file, or else the usual."""
    if trained_on and not layout.columns:
        with suppress(InputError):
            return Data.read(data, replace(layout, columns=dict(trained_on)), labelled=False)
    return Data.read(data, layout, labelled=False)


def _with_columns(table: Table, added: Mapping[str, Any]) -> str:
    import pandas as pd

    from treekernels.utils.tsv import as_tsv

    def earlier(name: str) -> str:
        return earlier(f"earlier_{name}") if name in table.columns else name

    columns = [earlier(name) if name in added else name for name in table.columns]
    # A row stays on one line, for `cut` and `wc`.
    cells = [[" ".join(cell.split()) for cell in record.cells] for record in table.records]
    return as_tsv(pd.DataFrame(cells, columns=columns).assign(**added))
