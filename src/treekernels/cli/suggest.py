import logging
import re
from pathlib import Path
from typing import Any

import click

from treekernels.cli import options
from treekernels.cli.layout_options import layout_options
from treekernels.cli.model_argument import model_argument
from treekernels.cli.output import result_file, write_rows
from treekernels.data.columns import normal_name
from treekernels.data.rows import Data
from treekernels.data.table import Layout, Record
from treekernels.inspection.selection import COUNT, worth_labelling
from treekernels.models.model import Model
from treekernels.models.texts import Texts
from treekernels.utils.errors import InputError, located
from treekernels.utils.progress import step
from treekernels.utils.text import parse_score
from treekernels.utils.tsv import is_formula

log = logging.getLogger(__name__)


@click.command()
@model_argument
@click.argument("pool", type=Path)
@click.option("--count", default=COUNT, type=options.COUNT, help="Rows to pick.")
@options.out_option
@layout_options(labelled=False)
def suggest(model: Model, pool: Path, count: int, out: Path | None, layout: Layout) -> None:
    """Pick the texts of POOL that are most worth labelling.

    POOL is a file as for predict. The picks stand for many rows of which the model is unsure, and
    are unlike each other and the training rows. They are written with an empty column to fill in,
    the most useful first: as TSV, or as CSV if FILE ends in .csv.
    """
    task, recipe = model.task, model.recipe
    with result_file(out, pool) as file:
        with step("Reading"):
            as_trained = [model.columns] if model.columns and not layout.columns else []
            source = Data.read(pool, layout, labelled=False, preferred=as_trained)
            table = source.table
            if len(source.roles.texts) != task.width:
                raise InputError(
                    f"{table.source} holds {source.shape}, but the model is for {task.rows}"
                )
            records, rows = zip(*source.checked(task.entities), strict=True)
        with located(table.source):
            texts = Texts.of_rows(rows, recipe.parser, recipe.collapsed)
            picks = [records[at] for at in worth_labelling(model, texts, count)]
        gold = "score" if task.scored else "label"
        header = [f"earlier_{x}" if normal_name(x) == gold else x for x in table.columns]
        header += [table.unit] if picks[0].given else []
        written: list[Any] = [[*header, gold], *([*_cells(source, record), ""] for record in picks)]
        write_rows(file, written, "," if out and out.suffix.lower() == ".csv" else "\t")
    log.info("Picked %s of %s rows; fill in %r", f"{len(picks):,}", f"{len(rows):,}", gold)


def _cells(source: Data, record: Record) -> list[object]:
    """On one line, with offsets that still hold. A parse fits no cell, so its line is added."""
    cells: list[object] = [re.sub(r"\s", " ", cell) for cell in record.cells]
    if is_formula(record.cells[source.roles.texts[0]]):  # it gets an apostrophe
        for at in source.roles.offsets:
            cells[at] = int(parse_score(record.cells[at])) + 1
    return [*cells, record.line] if record.given else cells
