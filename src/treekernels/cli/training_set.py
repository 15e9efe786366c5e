"""DATA and the options that say what learns from it, for the commands that fit a model."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

from treekernels.cli import options
from treekernels.cli.layout_options import layout_options
from treekernels.data.datasets import Row, check_gold, groups_of
from treekernels.data.rows import Data
from treekernels.data.table import Layout
from treekernels.learning.metrics import CLASS_METRICS, RANK_METRICS
from treekernels.models.config import model_config
from treekernels.models.inputs import prepare
from treekernels.models.model import ModelSpec
from treekernels.models.tasks import task_for
from treekernels.utils.errors import located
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
    layout_options(labelled=True, training=True),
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
        help="What the settings are chosen by: accuracy, macro-f1, mcc or relation-f1; for a "
        "ranking, map or mrr.  [default: macro-f1 for auto, else accuracy; relation-f1; map]",
    ),
    click.option("--folds", type=click.IntRange(min=2), help="For an SVM or an SVR.  [default: 5]"),
    click.option(
        "--seed", type=options.SEED, help="For the folds and the landmarks.  [default: 0]"
    ),
    click.option(
        "--landmarks",
        type=options.COUNT,
        help="Training rows to compare each row with.  [default: all, unless there are many]",
    ),
)


class TrainingSet(NamedTuple):
    source: Data
    rows: list[Row]
    spec: ModelSpec


def training_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that `train` and `audit` share."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def read_training_set(
    data: Path,
    configfile: tuple[Path, ...],
    layout: Layout,
    kernels: options.KernelOptions,
    metric: str | None,
    landmarks: int | None,
    **overrides: Any,
) -> TrainingSet:
    """Read DATA, and build the spec that the options ask for."""
    with step("Reading"):
        source = Data.read(data, layout)
        with located(source.table.source):
            task = task_for(source.shape)
        rows = task.rows_of(source)
    with located(source.table.source):
        check_gold([row.gold for row in rows], groups_of(rows, source.shape.ranked))
    log.info("%s", _summary(source, rows))
    overrides |= {"metric": metric and metric.replace("-", "_"), "landmarks": landmarks or "auto"}
    overrides |= kernels.overrides | {"threads": kernels.jobs or -1}
    spec = prepare(kernels.model, task, model_config(*configfile), rows[0].items[0], **overrides)
    return TrainingSet(source, rows, spec)


def _summary(source: Data, rows: Sequence[Row]) -> str:
    columns = [source.table.columns[i] for i in (*source.roles.texts, source.roles.gold or 0)]
    labels = {x for r in rows for x in (r.gold if isinstance(r.gold, tuple) else [r.gold])}
    count = f", {len(labels)} in all" if source.roles.sets else f" in {len(labels)} classes"
    count = "" if source.roles.scored else count
    return f"{len(rows):,} {source.shape}{count}, from {', '.join(map(repr, columns))}"
