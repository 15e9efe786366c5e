"""Reading the labelled rows on which a model is to be scored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from treekernels.analysis.evaluate import LabelledRows
from treekernels.data.cells import SEPARATOR
from treekernels.data.rows import Data, Shape
from treekernels.data.table import Layout
from treekernels.models.model import Model
from treekernels.models.tasks import Task
from treekernels.utils.errors import InputError
from treekernels.utils.progress import step

_GOLD_ROLES = {"label", "score"}


def read_for(model: Model, path: Path, layout: Layout) -> LabelledRows:
    """Read the columns that the user names, or else the training file's, or else the usual."""
    if model.task.shape.sets and not layout.label_separator:
        separator = model.file.label_separator or SEPARATOR
        if not any(separator in str(label) for label in model.weights.labels):
            layout = replace(layout, label_separator=separator)
    named = layout.columns
    texts = named if named.keys() - _GOLD_ROLES else model.file.text_columns | named
    gold = {} if named.keys() & _GOLD_ROLES else dict([gold_column(model)])
    return _read(path, layout, model.task, [texts | gold, named | gold, texts])


def gold_column(model: Model) -> tuple[str, str]:
    """The gold column's role, "label" or "score", and its name in any training file."""
    return (role := model.task.target.role), model.file.gold_column or role


def read_like(path: Path, training: Data, task: Task) -> LabelledRows:
    """Read a test file with the training file's options, apart from its groups."""
    columns = {role: name for role, name in training.layout.columns.items() if role != "group"}
    return _read(path, replace(training.layout, columns=columns), task, [])


@step("Reading")
def _read(
    path: Path, layout: Layout, task: Task, preferred: Sequence[Mapping[str, str]]
) -> LabelledRows:
    wanted = task.shape._replace(entities=False, ranked=False)
    layout, preferred = replace(layout, rank=task.shape.ranked), () if layout.labels else preferred
    source = Data.read(path, layout, like=wanted, preferred=preferred)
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
        source=table.source,
        unit=table.unit,
    )
