"""`evaluate`: a model's scores on a labelled file."""

import json
from contextlib import nullcontext
from pathlib import Path

import click

from treekernels.analysis.evaluate import check_comparable, evaluate_model
from treekernels.cli.labelled_file import read_for
from treekernels.cli.layout_options import layout_options
from treekernels.cli.model_argument import model_argument
from treekernels.cli.output import result_file
from treekernels.data.table import Layout
from treekernels.models.model import Model
from treekernels.storage.models import read_model
from treekernels.storage.permissions import Permissions
from treekernels.utils.errors import InputError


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
@layout_options(labelled=True)
def evaluate(
    model: Model, data: Path, against: Path | None, as_json: bool, html: Path | None, layout: Layout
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
    labels = Path(layout.labels) if layout.labels else None
    with result_file(html, data, labels) if html else nullcontext() as page:
        rows = read_for(model, data, layout)
        result = evaluate_model(model, str(given["model"]), rows, other, str(against))
        if page:
            page.write(result.to_html().encode())
    click.echo(json.dumps(result.to_dict(), indent=2) if as_json else str(result).rstrip("\n"))


def _second_model(path: Path, permissions: Permissions) -> Model:
    """Open the second model, with the first one's permissions only if it needs them."""
    try:
        return read_model(path)
    except InputError:
        return read_model(path, permissions)
