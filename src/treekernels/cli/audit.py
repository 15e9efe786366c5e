"""`audit`: the rows whose labels are most likely wrong."""

import logging
from pathlib import Path
from typing import Any

import click

from treekernels.analysis.labelling import DOUBT, DUPLICATE, ROW, suspects
from treekernels.cli import options
from treekernels.cli.output import has_labels, result_table
from treekernels.cli.train import read_training_set, training_options
from treekernels.data.cells import SEPARATOR
from treekernels.data.table import Table
from treekernels.models.fitting import TrainingRows
from treekernels.models.targets import PREDICTED
from treekernels.utils.files import shared_name

log = logging.getLogger(__name__)


@click.command()
@click.argument("data", nargs=-1, required=True, type=Path)
@options.table_option
@training_options
def audit(data: tuple[Path, ...], out: Path | None, **choices: Any) -> None:
    """List the rows of DATA whose labels are most likely wrong.

    A row is listed if a model that has not seen it predicts something else, or if a near-duplicate
    has another label. The most doubtful is first. DATA and the options are as for train, and no
    model is saved.
    """
    with result_table(out, _holds_labels) as writer:
        source, rows, spec = read_training_set(data, **choices)
        found = suspects(spec, TrainingRows.of(rows, spec))
        if len(data) > 1:
            files = [shared_name(path, *{*data} - {path}) for path in data]
            names = {at: files[(row.file or 1) - 1] for at, row in enumerate(rows)}
            found = {"file": list(map(names.get, found[ROW]))} | found
            found["duplicate_file"] = list(map(names.get, found[DUPLICATE]))
        for name in (ROW, DUPLICATE):
            found[name] = [None if at is None else rows[at].id for at in found[name]]
        separator = source.layout.label_separator or SEPARATOR
        table = [
            [separator.join(cell) if isinstance(cell, tuple) else cell for cell in row]
            for row in zip(*found.values(), strict=True)
        ]
        header = [source.table.unit if name == ROW else name for name in found]
        writer.write(header, table)
    log.info(
        "%s of %s rows are in doubt; %s of them have a near-duplicate that disagrees",
        *(f"{n:,}" for n in (len(table), len(rows), len(table) - found[DUPLICATE].count(None))),
    )


def _holds_labels(table: Table) -> bool:
    """Whether a file has labels and is no earlier list, or is one that someone has worked on."""
    if not {PREDICTED, DOUBT, DUPLICATE} <= {*(names := table.columns)}:
        return has_labels(table)
    own = [name for name in names if f"{DUPLICATE}_{name}" in names]  # the texts, then the label
    if not own or len(names) > 2 * len(own) + len([ROW, PREDICTED, DOUBT, DUPLICATE]):
        return True
    # A row whose label is as predicted is listed only for its duplicate.
    rows = (dict(zip(names, record.cells, strict=True)) for record in table.records)
    return any(row[own[-1]] == row[PREDICTED] and not row[DUPLICATE] for row in rows)
