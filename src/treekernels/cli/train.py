import logging
from pathlib import Path
from typing import Any

import click

from treekernels.cli.training_set import read_training_set, training_options
from treekernels.models.fitting import fit
from treekernels.models.storage import check_target, write_model

log = logging.getLogger(__name__)


@click.command()
@click.argument("data", type=Path)
@click.option("--out", required=True, type=Path, metavar="MODEL", help="The folder to write.")
@training_options
def train(data: Path, out: Path, **choices: Any) -> None:
    """Learn the labels or the scores of texts, relations or pairs, or learn to rank.

    DATA has the column text, or text_a and text_b; and label or score; or their usual other names.
    Texts with <e1>...</e1> and <e2>...</e2> are relations. The model's settings are chosen by
    cross-validation, whose score is printed beside those of simpler models.
    """
    check_target(out)
    source, rows, recipe, texts = read_training_set(data, **choices)
    gold, groups = [row.gold for row in rows], [row.group for row in rows]
    model = fit(recipe, texts, gold, groups=groups)
    model.columns, model.label_separator = source.text_columns, source.layout.label_separator
    write_model(model, out)

    from treekernels.cli import training_report  # it imports pandas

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
