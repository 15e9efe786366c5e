"""The argument MODEL, and reading new rows as that model was trained to see them."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any

import click

from treekernels.data.rows import Data
from treekernels.data.table import Layout, Table
from treekernels.models.model import Model
from treekernels.storage.models import read_model
from treekernels.storage.permissions import Permissions
from treekernels.utils.errors import InputError


def model_argument(command: Callable[..., None]) -> Callable[..., None]:
    """Add MODEL and the options for opening it. The command gets the opened model."""

    @click.argument("model", type=Path)
    @click.option(
        "--parser-folder", metavar="DIR", help="The model's parser, if it has one of its own."
    )
    @click.option(
        "--encoder-folder", metavar="DIR", help="The model's encoder, if it has one of its own."
    )
    @click.option(
        "--operator-file",
        metavar="FILE",
        multiple=True,
        help="Python to run for the model's own operator, similarity or kernel. May be repeated.",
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


def streamed_for(model: Model, tables: Callable[[Layout], Table], layout: Layout) -> Data:
    """Open unlabelled rows for a model, without reading them into memory."""
    return _with_width_checked(
        model, Data.preferring(_training_columns(model, layout), tables, layout, False)
    )


def held_for(model: Model, path: Path, layout: Layout) -> Data:
    """Read unlabelled rows for a model into memory. The bad ones will be skipped."""
    preferred = _training_columns(model, layout := replace(layout, skip_incomplete=True))
    return _with_width_checked(model, Data.read(path, layout, labelled=False, preferred=preferred))


def _training_columns(model: Model, layout: Layout) -> list[Layout]:
    """List the training file's columns as the first to try, unless the user names others."""
    return [] if layout.columns else [model.file.for_texts(layout)]


def _with_width_checked(model: Model, source: Data) -> Data:
    if len(source.roles.texts) != (width := model.task.width):
        needed = "pairs (--text-a, --text-b)" if width == 2 else "single texts (--text)"
        raise InputError(
            f"{source.table.source} holds {source.shape}, but the model needs {needed}"
        )
    return source


def gold_column(model: Model) -> tuple[str, str]:
    """Get the gold column's role, "label" or "score", and its name, if it was one column."""
    role, name = model.task.target.role, model.file.gold_column
    return role, name if isinstance(name, str) else role
