import logging
from pathlib import Path
from typing import Any

import click

from treekernels.analysis.evaluate import evaluate_model
from treekernels.cli import training_report
from treekernels.cli.labelled_file import GOLD_COLUMN, read_like
from treekernels.cli.training_set import read_training_set, training_options
from treekernels.models.fitting import fit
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
    source, rows, recipe, texts = read_training_set(data, **choices)
    gold, groups = [row.gold for row in rows], [row.group for row in rows]
    test_rows = test and read_like(test, source, recipe.training.task)  # before the long work
    model = fit(recipe, texts, gold, groups=groups)
    model.columns, model.label_separator = source.text_columns, source.layout.label_separator
    model.record[GOLD_COLUMN] = source.table.columns[source.roles.gold or 0]
    write_model(model, out)

    record, task, name = model.record, model.task, recipe.name or "tree kernel"
    metric = recipe.training.metric or task.metric
    if "alone" in record:
        unit = "group" if source.roles.group is not None else "query" if task.ranked else "row"
        click.echo(training_report.shares(name, metric, record, unit))
    else:
        both = {
            name: record,
            "bag of words": fit(recipe.baseline(), texts, gold, groups=groups).record,
        }
        click.echo(training_report.scores(metric, both))
    if task.ranked and "held_out" in record:
        click.echo(f"\n{training_report.ranking(rows, record['held_out'])}")
    elif not task.scored:
        click.echo(f"\n{training_report.per_class(gold, record['held_out'])}")
    tuned = [item for own in record["tuned"].values() for item in own.items()]
    chosen = [
        f"{k} = {v:.4g}" for k, v in record["chosen"].items() if k not in record.get("alone", ())
    ]
    chosen += [f"{key} = {value}" for key, value in tuned] if len(recipe.parts) == 1 else []
    log.info("Saved %s%s", out, f", with {', '.join(chosen)}" if chosen else "")
    if test_rows:
        click.echo(f"\n{evaluate_model(model, str(out), test_rows)}", nl=False)
