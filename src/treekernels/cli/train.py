"""`train`, and the reading of DATA that `audit` shares."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from treekernels.analysis.evaluate import evaluate_model
from treekernels.cli import options
from treekernels.cli.evaluate import read_like
from treekernels.cli.output import guard
from treekernels.data.datasets import Row, check_gold
from treekernels.data.rows import Data
from treekernels.data.table import Layout
from treekernels.data.task_files import read_training_files, training_rows
from treekernels.learning.metrics import CLASS_METRICS, RANK_METRICS
from treekernels.models.config import model_config
from treekernels.models.fitting import TrainingRows, fit
from treekernels.models.inputs import prepare
from treekernels.models.model import ModelSpec, TrainingFile
from treekernels.models.resolve import baseline_of
from treekernels.models.tasks import task_for
from treekernels.report.training import training_report
from treekernels.storage.models import FORMAT, write_model
from treekernels.utils.errors import InputError, located
from treekernels.utils.progress import step

log = logging.getLogger(__name__)

_OPTIONS = (
    click.option(
        "--configfile",
        multiple=True,
        type=Path,
        metavar="FILE",
        help="Changes to the default config. The options that you give beat it.",
    ),
    options.layout_options(labelled=True, training=True),
    options.kernel_options(
        "auto, a kernel, or any other model of a config, such as svr_bow+ptk_grct.",
        "auto or, for given trees, the kernel that suits them",
    ),
    options.parser_options,
    click.option(
        "--metric",
        type=click.Choice(
            [*CLASS_METRICS, *RANK_METRICS, "macro-f1", "relation-f1"], case_sensitive=False
        ),
        metavar="NAME",
        help="What the settings are chosen by: accuracy, macro-f1, f1, mcc or relation-f1; for "
        "a ranking, map or mrr.  [default: macro-f1 for auto, else accuracy; relation-f1; map]",
    ),
    click.option(
        "--folds",
        type=click.IntRange(min=2),
        help="For an SVM, an SVR or a linear model.  [default: 5]",
    ),
    click.option(
        "--seed", type=options.SEED, help="For the folds and the landmarks.  [default: 0]"
    ),
    click.option(
        "--landmarks",
        type=options.COUNT,
        help="Train a linear model, in which a kernel without vectors compares with so many rows.  "
        "[default: only for large sets]",
    ),
)


def training_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that `train` and `audit` share."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@click.command()
@click.argument("data", nargs=-1, required=True, type=Path)
@click.option("--out", required=True, type=Path, metavar="MODEL", help="The folder to write.")
@click.option(
    "--test",
    type=Path,
    metavar="DATA",
    help="Then evaluate the model on these rows, which are read as the training rows are.",
)
@click.option(
    "--abstain",
    type=float,
    metavar="SHARE",
    help="Withhold the answer on unfamiliar and doubtful texts, at the cost of about this share of "
    "ordinary ones, such as 0.05.",
)
@training_options
def train(data: tuple[Path, ...], out: Path, test: Path | None, **choices: Any) -> None:
    """Learn the labels or the scores of texts, relations or pairs, or learn to rank.

    DATA has the column text, or text_a and text_b; and label or score; or their usual other names.
    Several files are read as one.
    Texts with <e1>...</e1> and <e2>...</e2> are relations. The model's settings are chosen by
    cross-validation, whose score is printed beside those of simpler models.
    """
    guard(out)
    FORMAT.target(out)
    if test and choices["layout"].labels:
        raise InputError("--labels cannot serve two files; leave out --test, and run evaluate")
    source, rows, spec = read_training_set(data, test=test, **choices)
    test_rows = test and read_like(test, source, spec.training.task)  # before the long work
    model = fit(spec, training := TrainingRows.of(rows, spec))
    model.file = TrainingFile(
        text_columns=source.text_columns,
        gold_column=source.table.name_of(source.roles.gold or 0),
        label_separator=source.layout.label_separator,
        group_column=source.layout.columns.get("group"),
        offsets=source.roles.unit,
        raw_labels=source.layout.raw_labels,
    )
    write_model(model, out)  # first, so that it outlives a baseline that fails
    if baseline := baseline_of(spec):
        model.record.baseline = fit(baseline, training).record.validated
    click.echo(training_report(spec.name, spec.training, model.record))
    log.info("Saved %s", out)
    if test_rows:
        click.echo(f"\n{evaluate_model(model, out.name, test_rows)}", nl=False)


def read_training_set(
    data: Sequence[Path],
    configfile: tuple[Path, ...],
    layout: Layout,
    kernels: options.KernelOptions,
    metric: str | None,
    landmarks: int | None,
    test: Path | None = None,
    **overrides: Any,
) -> tuple[Data, list[Row], ModelSpec]:
    """Read DATA, and build the spec that the options ask for. The `Data` is the first file's."""
    with step("Reading"):
        source, *_ = files = read_training_files(data, layout, test)
        with located(source.table.source):
            task = task_for(source.shape)
        rows = training_rows(files)
    with located(source.table.source):
        check_gold([row.gold for row in rows])
    log.info("%s", _summary(source, rows))
    overrides |= {"metric": metric and metric.replace("-", "_"), "landmarks": landmarks or "auto"}
    overrides |= kernels.overrides | {"threads": kernels.threads}
    overrides["texts"] = (text for row in rows for text in row.texts)
    spec = prepare(kernels.model, task, model_config(*configfile), rows[0].items[0], **overrides)
    return source, rows, spec


def _summary(source: Data, rows: Sequence[Row]) -> str:
    """Say what was read, and from which columns."""
    columns = [source.table.columns[i] for i in (*source.roles.texts, source.roles.gold or 0)]
    labels = {x for r in rows for x in (r.gold if isinstance(r.gold, tuple) else [r.gold])}
    count = f", {len(labels)} in all" if source.roles.sets else f" in {len(labels)} classes"
    count = "" if source.roles.scored else count
    files = f" in {rows[-1].file} files" if rows[-1].file else ""
    return f"{len(rows):,} {source.shape}{count}, from {', '.join(map(repr, columns))}{files}"
