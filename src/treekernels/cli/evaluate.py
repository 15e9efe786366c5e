"""`evaluate`: a model's scores on a labelled file."""

import json
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import click

from treekernels.analysis.evaluate import LabelledRows, check_comparable, evaluate_model
from treekernels.cli import options
from treekernels.cli.output import result_file
from treekernels.cli.stored_model import gold_column, model_argument
from treekernels.data.cells import SEPARATOR, label_key
from treekernels.data.rows import Data, Shape
from treekernels.data.table import Layout
from treekernels.data.task_files import read_test_file, with_group
from treekernels.models.model import Model
from treekernels.models.tasks import Task
from treekernels.storage.models import read_model
from treekernels.storage.permissions import Permissions
from treekernels.utils.errors import InputError
from treekernels.utils.files import shared_name
from treekernels.utils.progress import step

_GOLD_ROLES = {"label", "score"}


@click.command()
@model_argument
@click.argument("data", type=Path)
@click.option(
    "--against",
    type=Path,
    metavar="MODEL",
    help="A second model, to compare with in a paired test. It takes the options above only if "
    "it cannot be opened without them.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of tables.")
@click.option(
    "--html",
    type=Path,
    metavar="FILE",
    help="Also write a page with the confusion matrix, charts, and the worst errors explained.",
)
@click.option(
    "--unknown-label",
    metavar="NAME",
    help="The label of rows that are of no class, whose answers should be withheld.",
)
@options.layout_options(labelled=True)
def evaluate(
    model: Model,
    data: Path,
    against: Path | None,
    as_json: bool,
    html: Path | None,
    unknown_label: str | None,
    layout: Layout,
) -> None:
    """Score a model on labelled rows, or compare two models.

    It prints the task's metrics with their 95% intervals, each class's precision and recall, and
    the commonest confusions. DATA is as for train, or - for standard input. A label that the model
    never saw counts as an error, and rows that were in its training data are warned of.
    """
    given = click.get_current_context().params
    permissions = Permissions(*(given[name] for name in Permissions._fields))
    other = _second_model(against, permissions) if against else None
    check_comparable(model, other)
    paths = given["model"], *filter(None, [against])
    name, other_name = shared_name(*paths), shared_name(*paths[::-1])
    with result_file(html, ["html", "htm"]) if html else nullcontext() as page:
        rows = _read_for(model, data, layout)
        result = evaluate_model(model, name, rows, other, other_name, unknown_label)
        if page:
            page.write(result.to_html().encode())
    click.echo(json.dumps(result.to_dict(), indent=2) if as_json else str(result).rstrip("\n"))


def _second_model(path: Path, permissions: Permissions) -> Model:
    """Open the second model, with the first one's permissions only if it needs them."""
    try:
        return read_model(path)
    except InputError:
        return read_model(path, permissions)


@step("Reading")
def _read_for(model: Model, path: Path, layout: Layout) -> LabelledRows:
    """Read the columns that the user names, or else the training file's, or else the usual."""
    if model.task.shape.sets and not layout.label_separator:
        separator = model.file.label_separator or SEPARATOR
        if not any(separator in str(label) for label in model.weights.labels):
            layout = replace(layout, label_separator=separator)
    labels = list(map(str, model.weights.labels))
    layout = replace(
        layout,
        rank=model.task.shape.ranked,
        raw_labels=layout.raw_labels or model.file.raw_labels,
        exact_labels=layout.exact_labels or len(set(map(label_key, labels))) < len(labels),
    )
    role, name = gold_column(model)
    golds = [] if layout.columns.keys() & _GOLD_ROLES else [model.file.gold_column or name]
    texts = model.file.for_texts(layout)
    preferred = [
        replace(x, columns=x.columns | {role: gold}) for gold in golds for x in (texts, layout)
    ]
    preferred = (
        [] if layout.labels else with_group([*preferred, texts, layout], model.file.group_column)
    )
    source = Data.read(path, layout, like=model.task.shape, preferred=preferred)
    return _checked(path, source, model.task)


@step("Reading")
def read_like(path: Path, training: Data, task: Task) -> LabelledRows:
    """Read a test file as the training file was read."""
    return _checked(path, read_test_file(path, training), task)


def _checked(path: Path, source: Data, task: Task) -> LabelledRows:
    """Take a file's labelled rows, if they have the task's shape."""
    wanted = task.shape._replace(entities=False, ranked=False)
    table, shape = source.table, source.shape
    if Shape(pairs=shape.pairs, scored=shape.scored, sets=shape.sets) != wanted:
        texts = "--text-a, --text-b" if wanted.pairs else "--text"
        raise InputError(
            f"{table.source} holds {shape}, but the model is for {task.rows}; name their columns "
            f"with {texts} and --{task.target.role}"
        )
    rows = task.rows_of(source)
    return LabelledRows(
        items=[item for row in rows for item in row.items],
        strings=[text for row in rows for text in row.texts],
        gold=[row.gold for row in rows],
        ids=[row.id for row in rows],
        source=table.source.replace(str(path), path.name),  # it is shown on a page
        unit=table.unit,
        groups=[row.group for row in rows],
    )
