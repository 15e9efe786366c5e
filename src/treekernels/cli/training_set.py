"""DATA and the options that say what learns from it, for the commands that fit a model."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click

from treekernels.cli import options
from treekernels.cli.layout_options import layout_options
from treekernels.data.datasets import Row, check_gold, groups_of
from treekernels.data.rows import Data
from treekernels.data.table import Layout
from treekernels.learning.ranking import RANK_METRICS
from treekernels.learning.scores import CLASS_METRICS
from treekernels.models.config import model_config
from treekernels.models.parser import Parser
from treekernels.models.recipe import Recipe
from treekernels.models.specs import AUTO, model_spec
from treekernels.models.tasks import WITH_SVMS, Task, task_for
from treekernels.models.texts import Texts
from treekernels.trees.forms import OF_RELATIONS
from treekernels.trees.relations import PATH
from treekernels.utils.errors import InputError, located
from treekernels.utils.progress import step

log = logging.getLogger(__name__)


_OPTIONS = (
    click.option(
        "--model",
        "name",
        metavar="NAME",
        help="auto, or any model of a config, such as tuned_sptk_lct, in place of --kernel.  "
        "[default: auto, for texts and no option of a kernel]",
    ),
    click.option(
        "--configfile",
        multiple=True,
        type=Path,
        metavar="FILE",
        help="A config for --model. Options that you give overrule it.",
    ),
    layout_options(labelled=True, training=True),
    options.kernel_options("csptk_sum_clct; for pairs, ptk_grct+csptk_dilation_cgrct"),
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
    click.option("--folds", default=5, type=click.IntRange(min=2), help="For an SVM or an SVR."),
    click.option("--seed", default=0, type=options.SEED, help="For the folds and the landmarks."),
    click.option(
        "--landmarks",
        type=options.COUNT,
        help="Training rows to compare each row with.  [default: all, unless there are many]",
    ),
)


class TrainingSet(NamedTuple):
    source: Data
    rows: list[Row]
    recipe: Recipe
    texts: Texts


def training_options(command: Callable[..., None]) -> Callable[..., None]:
    """Those that `read_training_set` takes."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def read_training_set(
    data: Path,
    name: str | None,
    configfile: tuple[Path, ...],
    layout: Layout,
    kernels: options.KernelChoice,
    parser: Parser,
    metric: str | None,
    folds: int,
    seed: int,
    landmarks: int | None,
) -> TrainingSet:
    with step("Reading"):
        source = Data.read(data, layout)
        # With a kernel that does not see them, the entities' tags are only left out.
        entities = source.shape.entities and (kernels.kernel or PATH).endswith(OF_RELATIONS)
        rows, shape = source.rows(entities), source.shape._replace(entities=entities)
    with located(source.table.source):
        task = task_for(shape)
        check_gold([row.gold for row in rows], groups_of(rows, task.ranked))
    log.info("%s", _summary(source, rows))
    if task.entities and kernels.kernel and not name:  # its forms exist only for a model
        name, kernels = f"ridge_{kernels.kernel}", kernels._replace(kernel=None)
    if _wants_auto(task, source.shape.given, kernels):
        name = name or AUTO
    if name:
        recipe = _named(name, task, configfile, kernels, parser)
    elif configfile:
        raise InputError("--configfile needs --model")
    else:
        usual = task.default_kernels(rows[0].items[0])
        given = [kernels.summed(usual, parser)] if task.width == 1 else kernels.each(usual, parser)
        recipe = Recipe.of_kernels(task, given).with_settings(parser=parser)
    changed = {k: v for k, v in {"folds": folds, "seed": seed}.items() if options.was_given(k)}
    if "folds" in changed and recipe.training.leaves_one_out:
        log.warning("%s leaves out each row in turn, so --folds has no effect", recipe.title)
    metric = metric and metric.replace("-", "_")
    recipe = recipe.with_settings(landmarks=landmarks or "auto", metric=metric, **changed)
    return TrainingSet(source, rows, recipe, Texts.of_rows(rows, recipe.parser, recipe.collapsed))


def _wants_auto(task: Task, given: str, kernels: options.KernelChoice) -> bool:
    if task in WITH_SVMS:
        return given == "texts" and kernels.is_untouched
    return given != "trees" and not kernels.kernel


def _named(
    name: str, task: Task, files: Sequence[Path], kernels: options.KernelChoice, parser: Parser
) -> Recipe:
    if kernels.kernel:
        raise InputError("give --model or --kernel, not both")
    given = {"parser": parser.library, "language": parser.language}
    changes = {key: value for key, value in given.items() if options.was_given(key)}
    specs = model_spec(name, task, config := model_config(*files, changes)).kernels
    inputs = kernels.inputs(config, specs)
    if parser.folder:
        inputs.parser = replace(parser, language=config["language"])
    encoded = any(spec.needs_encoder for spec in specs)
    if (kernels.encoder or options.was_given("layer")) and not encoded:
        raise InputError(f"{name} uses no encoder; a kernel that does has ctx_ in its name")
    return inputs.recipe(name, task)


def _summary(source: Data, rows: Sequence[Row]) -> str:
    columns = [source.table.columns[i] for i in (*source.roles.texts, source.roles.gold or 0)]
    labels = {x for r in rows for x in (r.gold if isinstance(r.gold, tuple) else [r.gold])}
    count = f", {len(labels)} in all" if source.roles.sets else f" in {len(labels)} classes"
    count = "" if source.roles.scored else count
    return f"{len(rows):,} {source.shape}{count}, from {', '.join(map(repr, columns))}"
