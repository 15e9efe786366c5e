"""Reading a task's several files alike: those to train on, and the one to test on."""

from collections.abc import Sequence
from dataclasses import replace

from treekernels.data.cells import SEPARATOR
from treekernels.data.columns import POSITION
from treekernels.data.datasets import Dataset, Row
from treekernels.data.formats import TABLES, format_by_ending, shared_by
from treekernels.data.rows import Data, Shape, with_merged_spellings
from treekernels.data.table import Layout, Names
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath


def read_training_files(
    paths: Sequence[StrPath], layout: Layout, test: StrPath | None = None
) -> list[Data]:
    """Read files that have one kind of rows. The options are also those of the `test` file."""
    if layout.labels and len(paths) > 1:
        raise InputError("a file of labels serves one file of texts; put the rows in tables")
    first = Data.read(paths[0], layout := shared_by([*paths, test], layout))
    files = [first, *(_read_further(path, first) for path in paths[1:])]
    if any(file.roles.sets for file in files):
        files = [file._replace(roles=file.roles._replace(sets=True)) for file in files]
    for file in files[1:]:
        _check_alike(files[0], file)
    return files


def training_rows(files: Sequence[Data]) -> list[Row]:
    """Join the files' rows. Where there are several files, each row has the number of its own."""
    if len(files) == 1:
        return files[0].rows()
    entities = files[0].shape.entities
    rows = [replace(row, file=n) for n, file in enumerate(files, 1) for row in file.rows(entities)]
    return with_merged_spellings(rows, files[0].layout)


def _read_further(path: StrPath, first: Data) -> Data:
    """Read another training file by the first one's columns, or else as `suggest` writes it."""
    layout, gold = first.layout, first.table.name_of(first.roles.gold or 0)
    golds = (record.cells[first.roles.gold or 0] for record in first.table.records)
    if first.roles.sets and not any(SEPARATOR in cell for cell in golds):
        layout = replace(layout, label_separator=layout.label_separator or SEPARATOR)
    headed = layout
    if format_by_ending(path) in TABLES:  # the options may be for a first file without a header
        own_format = layout.format if layout.format in ("csv", "tsv") else None
        headed = replace(layout, format=own_format, header=layout.header or None)
    group = {role: name for role, name in layout.columns.items() if role == "group"}
    others = [group | {"score" if first.roles.scored else "label": gold}]
    if not isinstance(gold, str) or gold.startswith(POSITION.format("")):
        others.append(group)
    preferred = [_alike(first, headed, other) for other in others]
    preferred += [replace(headed, columns=other) for other in others]
    return Data.read(path, layout, like=first.shape, preferred=preferred)


def read_test_file(path: StrPath, training: Data, labels: str | None = None) -> Data:
    """Read a test file by the training file's columns or else its options. Groups are optional."""
    columns = training.layout.columns.items()
    layout = replace(
        training.layout, labels=labels, columns={k: v for k, v in columns if k != "group"}
    )
    gold = {role: name for role, name in columns if role in ("label", "score")}
    preferred = (
        []
        if labels
        else with_group([_alike(training, layout, gold), layout], dict(columns).get("group"))
    )
    return Data.read(path, layout, like=training.shape, preferred=preferred)


def with_group(layouts: list[Layout], column: Names | None) -> list[Layout]:
    """Put before each layout one that also has the training file's column of groups, if any."""
    if not column:
        return layouts
    return [
        x for own in layouts for x in (replace(own, columns={"group": column} | own.columns), own)
    ]


def _alike(first: Data, layout: Layout, others: dict[str, Names]) -> Layout:
    """Make a layout that takes the texts from the same columns as in the `first` file."""
    return replace(layout, columns=first.text_columns | others, offsets=first.roles.unit)


def _check_alike(first: Data, other: Data) -> None:
    if other.shape._replace(entities=(shape := first.shape).entities) != shape:
        raise InputError(
            f"{first.table.source} holds {shape}, but {other.table.source} holds {other.shape}"
        )


def read_dataset(
    train: StrPath | list[StrPath],
    test: StrPath | None,
    layout: Layout,
    shape: Shape,
    test_labels: str | None = None,
) -> Dataset:
    """Read a task's training and test files, which must have the expected `shape`."""
    files = read_training_files(train if isinstance(train, list) else [train], layout, test)
    if (first := files[0]).shape != shape:
        raise InputError(
            f"{first.table.source} holds {first.shape}, not {shape}; give its task a format and "
            "columns"
        )
    rows = training_rows(files)
    if test is None:
        return Dataset(rows, [])
    _check_alike(first, second := read_test_file(test, first, test_labels))
    both = with_merged_spellings(rows + second.rows(shape.entities), layout)
    return Dataset(both[: len(rows)], both[len(rows) :])
