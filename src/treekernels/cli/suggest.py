"""`suggest`: the rows of a file that are most worth labelling."""

import logging
from functools import partial
from pathlib import Path

import click

from treekernels.analysis.labelling import COUNT, worth_labelling
from treekernels.cli import options
from treekernels.cli.output import earlier, result_table
from treekernels.cli.stored_model import gold_column, held_for, model_argument
from treekernels.data.columns import POSITION, normal_name
from treekernels.data.escapes import own_cells
from treekernels.data.table import Layout, Table
from treekernels.models.model import Model
from treekernels.utils.errors import located
from treekernels.utils.progress import step

log = logging.getLogger(__name__)


@click.command()
@model_argument
@click.argument("pool", type=Path)
@click.option("--count", default=COUNT, type=options.COUNT, help="Rows to pick.")
@options.table_option
@options.layout_options(labelled=False)
def suggest(model: Model, pool: Path, count: int, out: Path | None, layout: Layout) -> None:
    """Pick the texts of POOL that are most worth labelling.

    POOL is a file as for predict. The picks stand for many rows of which the model is unsure, and
    are unlike each other and the training rows. They are written with an empty column to fill in,
    named as in the training file, and the most useful first. A FILE in which that has been filled
    in is never replaced. Bad rows are skipped.
    """
    role, gold = gold_column(model)
    gold = role if gold.startswith(POSITION.format("")) else gold  # that file had no header
    with result_table(out, partial(_is_filled_in, gold), strict=True) as writer:
        with step("Reading"):
            table = (source := held_for(model, pool, layout)).table
            records, rows = source.good(model.task.row.entities)
        with located(table.source):
            texts = model.texts_of(rows)
            picks = [records[at] for at in worth_labelling(model, texts, count)]
        stale = role, normal_name(gold)  # train or evaluate would read these, and not the new one
        header = [
            earlier(x, table.columns) if normal_name(x) in stale else x for x in table.own_columns
        ]
        header += [table.unit] if picks[0].given else []  # a given parse fits no cell
        cells = partial(own_cells, table=table, roles=source.roles, escapes=writer.escapes)
        written = [[*cells(pick), *[pick.line] * bool(pick.given), None] for pick in picks]
        writer.write([*header, gold], written)
    log.info("Picked %s of %s rows; fill in %r", f"{len(picks):,}", f"{len(rows):,}", gold)


def _is_filled_in(gold: str, table: Table) -> bool:
    """Whether a table is anything but plain texts, or earlier picks that still lack labels."""
    *others, last = table.columns
    return bool(others) and (last != gold or any(row.cells[-1].strip() for row in table.records))
