"""`suggest`: the rows of a file that are most worth labelling."""

import logging
from pathlib import Path
from typing import Any

import click

from treekernels.analysis.labelling import COUNT, worth_labelling
from treekernels.cli import options
from treekernels.cli.output import cells_of, delimiter_for, earlier, result_file, write_rows
from treekernels.cli.stored_model import gold_column, held_for, model_argument
from treekernels.data.columns import POSITION, normal_name
from treekernels.data.rows import Data
from treekernels.data.table import Layout, Record
from treekernels.models.model import Model
from treekernels.utils.errors import located
from treekernels.utils.progress import step

log = logging.getLogger(__name__)


@click.command()
@model_argument
@click.argument("pool", type=Path)
@click.option("--count", default=COUNT, type=options.COUNT, help="Rows to pick.")
@options.out_option
@options.layout_options(labelled=False)
def suggest(model: Model, pool: Path, count: int, out: Path | None, layout: Layout) -> None:
    """Pick the texts of POOL that are most worth labelling.

    POOL is a file as for predict. The picks stand for many rows of which the model is unsure, and
    are unlike each other and the training rows. They are written with an empty column to fill in,
    named as in the training file, and the most useful first: as TSV, or as CSV if FILE ends in
    .csv.
    """
    delimiter = delimiter_for(out)
    with result_file(out, pool) as file:
        with step("Reading"):
            table = (source := held_for(model, pool, layout)).table
            records, rows = zip(*model.task.stream(source), strict=True)
        with located(table.source):
            texts = model.texts_of(rows)
            picks = [records[at] for at in worth_labelling(model, texts, count)]
        role, gold = gold_column(model)
        gold = role if gold.startswith(POSITION.format("")) else gold  # that file had no header
        stale = role, normal_name(gold)  # train or evaluate would read these, and not the new one
        header = [
            earlier(x, table.columns) if normal_name(x) in stale else x for x in table.columns
        ]
        header += [table.unit] if picks[0].given else []
        written: list[Any] = [[*header, gold], *([*_cells(source, record), ""] for record in picks)]
        write_rows(file, written, delimiter)
    log.info("Picked %s of %s rows; fill in %r", f"{len(picks):,}", f"{len(rows):,}", gold)


def _cells(source: Data, record: Record) -> list[object]:
    """A row's cells and, since a given parse fits no cell, the line where that is."""
    return cells_of(source, record) + [record.line] * bool(record.given)
