import logging
from pathlib import Path
from typing import Any

import click

from treekernels.analysis.evaluate import evaluate_model
from treekernels.cli.labelled_file import read_like
from treekernels.cli.training_set import read_training_set, training_options
from treekernels.models.fitting import TrainingRows, fit
from treekernels.models.model import TrainingFile
from treekernels.models.resolve import baseline_of
from treekernels.report.training import training_report
from treekernels.storage.models import FORMAT, write_model
from treekernels.utils.errors import InputError

log = logging.getLogger(__name__)


@click.command()
@click.argument("data", type=Path)
@click.option("--out", required=True, type=Path, metavar="MODEL", help="The folder to write.")
@click.option(
    "--test",
    type=Path,
    metavar="DATA",
    help="Then evaluate the model on these rows, which are read as the training rows are.",
)
@training_options
def train(data: Path, out: Path, test: Path | None, **choices: Any) -> None:
    """Learn the labels or the scores of texts, relations or pairs, or learn to rank.

    DATA has the column text, or text_a and text_b; and label or score; or their usual other names.
    Texts with <e1>...</e1> and <e2>...</e2> are relations. The model's settings are chosen by
    cross-validation, whose score is printed beside those of simpler models.
    """
    FORMAT.target(out)
    if test and choices["layout"].labels:
        raise InputError("--labels cannot serve two files; leave out --test, and run evaluate")
    source, rows, spec = read_training_set(data, **choices)
    test_rows = test and read_like(test, source, spec.training.task)  # before the long work
    model = fit(spec, training := TrainingRows.of(rows, spec))
    gold_column = source.table.columns[source.roles.gold or 0]
    model.file = TrainingFile(source.text_columns, gold_column, source.layout.label_separator)
    write_model(model, out)  # first, so that it outlives a baseline that fails
    if baseline := baseline_of(spec):
        model.record.baseline = fit(baseline, training).record.validated
    click.echo(training_report(spec.name, spec.training, model.record))
    log.info("Saved %s", out)
    if test_rows:
        click.echo(f"\n{evaluate_model(model, str(out), test_rows)}", nl=False)
