"""A file of rows without labels, as a model is to see them."""

from collections.abc import Callable
from pathlib import Path

from treekernels.data.rows import Data
from treekernels.data.table import Layout, Table
from treekernels.models.model import Model
from treekernels.utils.errors import InputError


def streamed_for(model: Model, tables: Callable[[Layout], Table], layout: Layout) -> Data:
    return _checked(model, Data.preferring(_as_trained(model, layout), tables, layout, False))


def held_for(model: Model, path: Path, layout: Layout) -> Data:
    preferred = _as_trained(model, layout)
    return _checked(model, Data.read(path, layout, labelled=False, preferred=preferred))


def _as_trained(model: Model, layout: Layout) -> list[dict[str, str]]:
    """The training file's columns are tried first, unless the user names others."""
    return [model.file.text_columns] if model.file.text_columns and not layout.columns else []


def _checked(model: Model, source: Data) -> Data:
    if len(source.roles.texts) != (width := model.task.width):
        needed = "pairs (--text-a, --text-b)" if width == 2 else "single texts (--text)"
        raise InputError(
            f"{source.table.source} holds {source.shape}, but the model needs {needed}"
        )
    return source
