"""`predict`: a model's predictions for more rows than memory holds."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import click
import numpy as np

from treekernels.cli import options
from treekernels.cli.output import earlier, guard_labels, has_labels, result_table
from treekernels.cli.stored_model import gold_column, model_argument, streamed_for
from treekernels.data.bad_rows import BadRows
from treekernels.data.cells import SEPARATOR
from treekernels.data.datasets import Row, queries_of
from treekernels.data.escapes import own_cells
from treekernels.data.formats import opened
from treekernels.data.rows import Data
from treekernels.data.table import Layout, Typed
from treekernels.data.writing import TableWriter
from treekernels.learning.metrics import ranks
from treekernels.models.model import Model
from treekernels.models.targets import PREDICTED, RANK, REASON, Columns, Ranking, Wanted
from treekernels.utils.errors import InputError, located
from treekernels.utils.progress import progress, step
from treekernels.utils.threads import cut

BATCH = 2048  # texts that are in memory at once

Batch = tuple[list[Row], Columns]  # good rows, and the model's columns for them


@click.command()
@model_argument
@click.argument("data", type=Path)
@options.table_option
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
@options.layout_options(labelled=False, separator=True)
def predict(
    model: Model,
    data: Path,
    out: Path | None,
    confidence: bool,
    top: int,
    min_confidence: float | None,
    layout: Layout,
) -> None:
    """Add a column of predictions to DATA.

    There is one row for each of DATA's, in order. A bad row, such as one without a text, gets an
    empty answer and a reason. DATA needs no labels, and may be a plain file with a text on each
    line, or - for standard input. A ranker also adds each row's rank within its query.
    """
    task = model.task
    if np.isnan(least := min_confidence or 0):  # click's range lets it through
        raise InputError("--min-confidence must be a number from 0 to 1")
    if top > 1:
        task.require("top", "--top")
    if least:
        task.require("min_confidence", "--min-confidence")
    separator = layout.label_separator or model.file.label_separator or SEPARATOR
    task.target.check_wanted(model.weights, wanted := Wanted(confidence, top, least, separator))

    layout = replace(layout, empty_rows=True)
    with result_table(out) as writer, opened(data, layout) as tables:
        source, gold = streamed_for(model, tables, layout), gold_column(model)[1]
        guard_labels(out, partial(has_labels, result=PREDICTED, gold=gold, given=source.table))
        total, faults = _checked(model, source, writer)
        batches = _answered(model, source, wanted, total - len(faults), faults)
        answers = _ranked(batches) if isinstance(task.target, Ranking) else (c for _, c in batches)
        if not writer.escapes and _has_numbered_classes(model, source):
            answers = map(_with_numbers, answers)
        writer.write(*_joined(source, answers, faults, writer.escapes))


@step("Checking")
def _checked(model: Model, source: Data, writer: TableWriter) -> tuple[int, dict[int, str]]:
    """Count the rows and find the bad ones, by position, so that any error precedes the output."""
    faults, bad, total = {}, BadRows(source.table), 0
    for record, row in progress(model.task.stream(source), "Checking", unit=" rows"):
        writer.expect(record.cells, source.table.place(record.line))
        if row and isinstance(row.items[0], dict):  # a given tree may not be of the model's form
            try:
                model.forests(model.texts_of([row]))
            except InputError as error:
                record = record._replace(fault=str(error))
        bad.count(record)
        if record.fault:
            faults[total] = sys.intern(record.fault)
        total += 1
    bad.report(f"without an answer; the column {REASON!r} says why")
    return total, faults


def _answered(
    model: Model, source: Data, wanted: Wanted, total: int, faults: dict[int, str]
) -> Iterator[Batch]:
    """Ask the model about the `total` good rows, a batch at a time."""
    table, each = source.table, enumerate(model.task.stream(source))
    good = (row for at, (_, row) in each if row and at not in faults)
    with progress(None, "Rows", total=total, unit=" rows") as bar:
        for _, rows in cut(good, lambda row: len(row.texts), BATCH):
            place = table.source if len(rows) == total else f"{table.place(rows[0].id)} and on"
            with located(place):
                columns = model.columns(model.judge(model.texts_of(rows)), wanted)
            yield rows, columns
            bar.update(len(rows))


def _ranked(batches: Iterable[Batch]) -> Iterator[Columns]:
    """Add each row's rank. That takes all scores, since a query's rows may stand anywhere."""
    queries, held = list[str](), list[Columns]()
    for rows, columns in batches:
        queries += map(sys.intern, queries_of(rows))  # so that each query is held once
        held.append(columns)
    whole = {name: np.concatenate([columns[name] for columns in held]) for name in held[0]}
    yield {PREDICTED: whole[PREDICTED], RANK: ranks(whole[PREDICTED], queries).tolist()} | whole


def _has_numbered_classes(model: Model, source: Data) -> bool:
    """Whether each class is a whole number, unless the file's own labels would not equal those."""
    if model.task.scored or model.task.shape.sets:
        return False
    table, gold = source.table, gold_column(model)[1]
    own = (row.cells[table.columns.index(gold)] for row in table.records if gold in table.columns)
    numbers = (re.fullmatch("0|-?[1-9][0-9]{0,14}", str(x)) for x in model.weights.labels.tolist())
    return all(numbers) and isinstance(next(filter(None, own), Typed()), Typed)


def _with_numbers(columns: Columns) -> Columns:
    labels = {name: cells for name, cells in columns.items() if name.startswith(PREDICTED)}
    return columns | {k: [x if x in ("", None) else int(x) for x in v] for k, v in labels.items()}


def _joined(
    source: Data, answers: Iterator[Columns], faults: dict[int, str], escapes: bool
) -> tuple[list[str], Iterator[list[Any]]]:
    """The table to write: each of the input's rows, with its answer or else with its fault."""
    first, given = next(answers), source.table.own_columns
    added = [*first, *[REASON] * (bool(faults) and REASON not in first)]
    each = (zip(*columns.values(), strict=True) for columns in chain([first], answers))
    in_order = (dict(zip(first, values, strict=True)) for batch in each for values in batch)

    def rows() -> Iterator[list[Any]]:
        for at, record in enumerate(source.table.records):
            answer = {REASON: faults[at]} if at in faults else next(in_order)
            own = own_cells(record, source.table, source.roles, escapes)
            yield [*own, *(None if (x := answer.get(name)) == "" else x for name in added)]
        next(in_order, None)  # which ends its progress line

    return [*(earlier(name, given) if name in added else name for name in given), *added], rows()
