"""`audit`: the rows whose labels are most likely wrong."""

import logging
from pathlib import Path
from typing import Any

import click

from treekernels.analysis.labelling import DUPLICATE, ROW, suspects
from treekernels.cli import options
from treekernels.cli.output import delimiter_for, result_file, write_rows
from treekernels.cli.train import read_training_set, training_options
from treekernels.data.cells import SEPARATOR
from treekernels.models.fitting import TrainingRows

log = logging.getLogger(__name__)


@click.command()
@click.argument("data", type=Path)
@options.out_option
@training_options
def audit(data: Path, out: Path | None, **choices: Any) -> None:
    """List the rows of DATA whose labels are most likely wrong.

    A row is listed if a model that has not seen it predicts something else, or if a near-duplicate
    has another label. The most doubtful is first. DATA and the options are as for train, and no
    model is saved. It writes TSV, or CSV if FILE ends in .csv.
    """
    labels, delimiter = choices["layout"].labels, delimiter_for(out)
    with result_file(out, data, labels and Path(labels)) as file:
        source, rows, spec = read_training_set(data, **choices)
        found = suspects(spec, TrainingRows.of(rows, spec))
        for name in (ROW, DUPLICATE):
            found[name] = [None if at is None else rows[at].id for at in found[name]]
        separator = source.layout.label_separator or SEPARATOR
        table = [
            [separator.join(cell) if isinstance(cell, tuple) else cell for cell in row]
            for row in zip(*found.values(), strict=True)
        ]
        header = [source.table.unit if name == ROW else name for name in found]
        write_rows(file, [header, *table], delimiter)
    log.info(
        "%s of %s rows are in doubt; %s of them have a near-duplicate that disagrees",
        *(f"{n:,}" for n in (len(table), len(rows), len(table) - found[DUPLICATE].count(None))),
    )
