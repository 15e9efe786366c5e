import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from treekernels.cli import options
from treekernels.cli.layout_options import layout_options
from treekernels.data.datasets import Row, groups_of
from treekernels.data.duplicates import check_gold
from treekernels.data.rows import Data
from treekernels.data.table import Layout
from treekernels.learning.ranking import RANK_METRICS
from treekernels.learning.scores import CLASS_METRICS
from treekernels.models.config import model_config
from treekernels.models.fitting import fit
from treekernels.models.parser import Parser
from treekernels.models.recipe import Recipe
from treekernels.models.specs import AUTO, model_spec
from treekernels.models.storage import check_target, write_model
from treekernels.models.tasks import WITH_SVMS, Task, task_for
from treekernels.models.texts import Texts
from treekernels.trees.forms import OF_RELATIONS
from treekernels.trees.relations import PATH
from treekernels.utils.errors import InputError, located
from treekernels.utils.progress import step

log = logging.getLogger(__name__)


@click.command()
@click.argument("data", type=Path)
@click.option("--out", required=True, type=Path, metavar="MODEL", help="The folder to write.")
@click.option(
    "--model",
    "name",
    metavar="NAME",
    help="auto, or any model of a config, such as tuned_sptk_lct, in place of --kernel.  "
    "[default: auto, for texts and no option of a kernel]",
)
@click.option(
    "--configfile",
    multiple=True,
    type=Path,
    metavar="FILE",
    help="A config for --model. Options that you give overrule it.",
)
@layout_options(labelled=True, training=True)
@options.kernel_options("csptk_sum_clct; for pairs, ptk_grct+csptk_dilation_cgrct")
@options.parser_options
@click.option(
    "--metric",
    type=click.Choice(
        [*CLASS_METRICS, *RANK_METRICS, "macro-f1", "relation-f1"], case_sensitive=False
    ),
    metavar="NAME",
    help="What the settings are chosen by: accuracy, macro-f1, mcc or relation-f1; for a ranking, "
    "map or mrr.  [default: macro-f1 for auto, else accuracy; relation-f1; map]",
)
@click.option("--folds", default=5, type=click.IntRange(min=2), help="For an SVM or an SVR.")
@click.option("--seed", default=0, type=options.SEED, help="For the folds and the landmarks.")
@click.option(
    "--landmarks",
    type=options.COUNT,
    help="Training rows to compare each row with.  [default: all, unless there are many]",
)
def train(
    data: Path,
    out: Path,
    name: str | None,
    configfile: tuple[Path, ...],
    layout: Layout,
    kernels: options.KernelChoice,
    parser: Parser,
    metric: str | None,
    folds: int,
    seed: int,
    landmarks: int | None,
) -> None:
    """Learn the labels or the scores of texts, relations or pairs, or learn to rank.

    DATA has the column text, or text_a and text_b; and label or score; or their usual other names.
    Texts with <e1>...</e1> and <e2>...</e2> are relations. The model's settings are chosen by
    cross-validation, whose score is printed beside those of simpler models.
    """
    with step("Reading"):
        source = Data.read(data, layout)
        # With a kernel that does not see them, the entities' tags are only left out.
        entities = source.shape.entities and (kernels.kernel or PATH).endswith(OF_RELATIONS)
        rows, shape = source.rows(entities), source.shape._replace(entities=entities)
    gold, groups = [row.gold for row in rows], [row.group for row in rows]
    check_target(out)
    with located(source.table.source):
        task = task_for(shape)
        check_gold(gold, groups_of(rows, task.ranked))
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
    texts = Texts.of_rows(rows, recipe.parser, recipe.collapsed)
    model = fit(recipe, texts, gold, groups=groups)
    model.columns, model.label_separator = source.text_columns, layout.label_separator
    write_model(model, out)

    from treekernels.cli import training_report  # it imports pandas

    record, metric = model.record, metric or task.metric
    if "alone" in record:
        unit = "group" if source.roles.group is not None else "query" if task.ranked else "row"
        click.echo(training_report.shares(recipe.name or "tree kernel", metric, record, unit))
    else:
        both = {
            name or "tree kernel": record,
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
