import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from treekernels.cli import options
from treekernels.cli.output import result_file
from treekernels.data.rows import Data
from treekernels.data.table import Layout, Table
from treekernels.models.model import Model
from treekernels.models.texts import Texts
from treekernels.utils.errors import InputError, located
from treekernels.utils.text import printable

PREDICTED = "predicted"


@click.command()
@options.model_argument
@click.argument("data", type=Path)
@options.out_option
@options.layout_options(labelled=False)
def predict(model: Model, data: Path, out: Path | None, layout: Layout) -> None:
    """Add a column of predictions to DATA, as TSV.

    There is one row for each of DATA's, in order. DATA needs no labels, and may be a plain file
    with a text on each line.
    """
    source, pairs = _read(data, layout, model.columns), model.task.width == 2
    if source.shape.pairs != pairs:
        needed = "pairs (--text-a, --text-b)" if pairs else "single texts (--text)"
        raise InputError(f"{data} holds {source.shape}, but the model needs {needed}")
    rows, recipe = source.rows(), model.recipe
    with result_file(out, data) as file:
        with located(data):
            predicted = model.predict(Texts.of_rows(rows, recipe.parser, recipe.collapsed))
        text = _with_predictions(source.table, predicted)
        if file.isatty():
            text = re.sub(r"[^\t\n]+", lambda cell: printable(cell[0]), text)
        file.write(text.encode())


def _read(data: Path, layout: Layout, trained_on: Mapping[str, str]) -> Data:
    """The columns that the user names, or else those of the training file, or else the usual."""
    if trained_on and not layout.columns:
        with suppress(InputError):
            return Data.read(data, replace(layout, columns=dict(trained_on)), labelled=False)
    return Data.read(data, layout, labelled=False)


def _with_predictions(table: Table, predicted: Any) -> str:
    import pandas as pd

    from treekernels.utils.tsv import as_tsv

    earlier = f"earlier_{PREDICTED}"
    while earlier in table.columns:
        earlier = f"earlier_{earlier}"
    columns = [earlier if name == PREDICTED else name for name in table.columns]
    # A row stays on one line, for `cut` and `wc`.
    cells = [[" ".join(cell.split()) for cell in record.cells] for record in table.records]
    return as_tsv(pd.DataFrame(cells, columns=columns).assign(**{PREDICTED: predicted}))
