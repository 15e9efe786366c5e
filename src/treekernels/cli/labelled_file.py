"""Reading the labelled rows on which a model is to be scored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from treekernels.data.cells import SEPARATOR
from treekernels.data.rows import Data, Shape
from treekernels.data.table import Layout
from treekernels.models.model import Model
from treekernels.models.tasks import Task
from treekernels.report.outcomes import LabelledRows
from treekernels.utils.errors import InputError
from treekernels.utils.progress import step

GOLD_COLUMN = "gold_column"  # in the record of a model that `train` wrote

_GOLD_ROLES = {"label", "score"}


def read_for(model: Model, path: Path, layout: Layout) -> LabelledRows:
    """From the columns that the user names, or else the training file's, or else the usual."""
    if model.task.sets and not layout.label_separator:
        separator = model.label_separator or SEPARATOR
        if not any(separator in str(label) for label in model.weights.labels):
            layout = replace(layout, label_separator=separator)
    named = layout.columns
    texts = named if named.keys() - _GOLD_ROLES else model.columns | named
    gold = {} if named.keys() & _GOLD_ROLES else dict([gold_column(model)])
    return _read(path, layout, model.task, [texts | gold, named | gold, texts])


def gold_column(model: Model) -> tuple[str, str]:
    """Its role, "label" or "score", and its name in the training file, if there was one."""
    role = "score" if model.task.scored else "label"
    return role, str(model.record.get(GOLD_COLUMN, role))


def read_like(path: Path, training: Data, task: Task) -> LabelledRows:
    """With the training file's options, apart from its groups."""
    columns = {role: name for role, name in training.layout.columns.items() if role != "group"}
    return _read(path, replace(training.layout, columns=columns), task, [])


@step("Reading")
def _read(
    path: Path, layout: Layout, task: Task, preferred: Sequence[Mapping[str, str]]
) -> LabelledRows:
    wanted = Shape(pairs=task.width == 2, scored=task.scored, sets=task.sets)
    layout, preferred = replace(layout, rank=task.ranked), () if layout.labels else preferred
    source = Data.read(path, layout, like=wanted, preferred=preferred)
    table, shape = source.table, source.shape
    if Shape(pairs=shape.pairs, scored=shape.scored, sets=shape.sets) != wanted:
        texts = "--text-a, --text-b" if wanted.pairs else "--text"
        raise InputError(
            f"{table.source} holds {shape}, but the model is for {task.rows}; name their columns "
            f"with {texts} and {'--score' if task.scored else '--label'}"
        )
    rows = source.rows(task.entities)
    return LabelledRows(
        items=[item for row in rows for item in row.items],
        strings=[text for row in rows for text in row.texts],
        gold=[row.gold for row in rows],
        ids=[row.id for row in rows],
        source=table.source,
        unit=table.unit,
    )
