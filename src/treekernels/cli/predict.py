"""`predict`: a model's predictions for more rows than memory holds."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import click
import numpy as np

from treekernels.cli import options
from treekernels.cli.output import cells_of, earlier, result_file, write_rows
from treekernels.cli.stored_model import model_argument, streamed_for
from treekernels.data.cells import SEPARATOR
from treekernels.data.datasets import Row, queries_of
from treekernels.data.formats import opened
from treekernels.data.rows import Data
from treekernels.data.table import Layout, Record
from treekernels.learning.metrics import ranks
from treekernels.models.model import Judgement, Model
from treekernels.models.targets import PREDICTED, RANK, Ranking, Wanted
from treekernels.utils.errors import InputError, located
from treekernels.utils.progress import progress, step
from treekernels.utils.threads import cut

BATCH = 2048  # texts that are in memory at once

Result = tuple[Sequence[Record], Sequence[Row], Judgement, Sequence[int]]  # and any ranks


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
@options.layout_options(labelled=False)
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
    with a text on each line, or - for standard input. A ranker also adds each row's rank within
    its query.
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

    with result_file(out, data) as file, opened(data, layout) as tables:
        source = streamed_for(model, tables, layout)
        results = (_ranked if isinstance(task.target, Ranking) else _decided)(model, source)
        for number, (records, _, judged, places) in enumerate(results):
            added = model.columns(judged, wanted)
            added = {PREDICTED: added[PREDICTED], RANK: places} | added if places else added
            write_rows(file, _with_columns(source, records, added, header=not number))


def _batches(model: Model, source: Data) -> Iterator[tuple[Sequence[Record], Sequence[Row]]]:
    """Read the file in batches, as its records and as the model's rows."""

    def size(both: tuple[Record, Row]) -> float:  # in texts; other cells may be far longer
        return max(
            len(both[1].texts), sum(map(len, both[0].cells)) / 5_000, len(both[0].cells) / 200
        )

    for _, batch in cut(model.task.stream(source), size, BATCH):
        yield [record for record, _ in batch], [row for _, row in batch]


def _decided(model: Model, source: Data) -> Iterator[Result]:
    """Yield the decisions batch by batch, after checking all rows, so that errors come first."""
    with step("Checking"):
        checked = progress(model.task.stream(source), "Checking", unit=" rows")
        total = sum(1 for _ in checked)
    with progress(None, "Rows", total=total, unit=" rows") as bar:
        for records, rows in _batches(model, source):
            table = source.table
            place = table.source if len(rows) == total else f"{table.place(rows[0].id)} and on"
            with located(place):
                judged = model.judge(model.texts_of(rows))
            yield records, rows, judged, ()
            bar.update(len(rows))


def _ranked(model: Model, source: Data) -> Iterator[Result]:
    """Score all rows, since a query's may stand anywhere, and then read the file once more."""
    queries, scores = list[str](), list[float]()
    for _, rows, judged, _ in _decided(model, source):
        queries += map(sys.intern, queries_of(rows))  # so that each query is held once
        scores += judged.decisions.tolist()
    ranked = zip(scores, ranks(np.array(scores), queries).tolist(), strict=True)
    for records, rows in _batches(model, source):
        own_scores, places = zip(*islice(ranked, len(rows)), strict=True)
        yield records, rows, Judgement(np.array(own_scores)), places


def _with_columns(
    source: Data, records: Sequence[Record], added: Mapping[str, Any], header: bool
) -> list[list[Any]]:
    """Join the input's cells and the added columns into rows to write."""
    given = source.table.columns
    columns = [earlier(name, given) if name in added else name for name in given]
    each = zip(records, *added.values(), strict=True)
    rows = [[*cells_of(source, record), *values] for record, *values in each]
    return [[*columns, *added]] * header + rows
