"""MODEL, and the options for opening it."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from treekernels.storage.models import read_model
from treekernels.storage.permissions import Permissions


def model_argument(command: Callable[..., None]) -> Callable[..., None]:
    """MODEL, loaded."""

    @click.argument("model", type=Path)
    @click.option(
        "--parser-folder", metavar="DIR", help="The parser's, if the model has one of its own."
    )
    @click.option(
        "--encoder-folder", metavar="DIR", help="The encoder's, if the model has one of its own."
    )
    @click.option(
        "--operator-file",
        metavar="FILE",
        help="Python to run for the model's own operator, if any.",
    )
    @click.option(
        "--allow-download",
        is_flag=True,
        help="Download the model's encoder, even if it is not a pinned one.",
    )
    @wraps(command)
    def loading(model: Path, **given: Any) -> None:
        permissions = Permissions(*(given.pop(name) for name in Permissions._fields))
        command(model=read_model(model, permissions), **given)

    return loading
