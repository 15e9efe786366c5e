"""`bundle`: a model with all that it needs on another machine."""

from pathlib import Path

import click

from treekernels.cli.output import guard
from treekernels.cli.stored_model import model_argument
from treekernels.models.model import Model
from treekernels.storage.bundles import bundling
from treekernels.storage.models import write_model
from treekernels.utils.files import files_under


@click.command()
@model_argument
@click.option("--out", required=True, type=Path, metavar="DIR", help="The folder to write.")
def bundle(model: Model, out: Path) -> None:
    """Write a model with its encoder and parser, for another machine.

    Every command takes DIR in place of MODEL, and then downloads nothing. A bundle is only data,
    so its parser must be a spaCy model that treekernels pins. It holds training texts, as the
    model does.
    """
    guard(out)
    with bundling(model, out) as folder:
        write_model(model, folder, held_out=True)
    megabytes = sum(file.stat().st_size for file in files_under(out)) / 1e6
    click.echo(f"{out}: a bundle of {megabytes:,.1f} MB")
