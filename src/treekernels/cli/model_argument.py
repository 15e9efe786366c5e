"""MODEL, and the options for opening it."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from treekernels.models.storage import read_model


def model_argument(command: Callable[..., None]) -> Callable[..., None]:
    """MODEL, loaded."""

    @click.argument("model", type=Path)
    @click.option("--parser-folder", metavar="DIR", help="If the parser's own folder has moved.")
    @click.option("--encoder-folder", metavar="DIR", help="If the encoder's own folder has moved.")
    @click.option(
        "--operator-file",
        metavar="FILE",
        help="Python to run for the model's own operator, if any.",
    )
    @wraps(command)
    def loading(model: Path, **given: Any) -> None:
        files = {
            name: given.pop(name) for name in ("parser_folder", "encoder_folder", "operator_file")
        }
        command(model=read_model(model, **files), **given)

    return loading
