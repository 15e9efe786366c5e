"""The options that say how a data file is read."""

from typing import Any

import click

from treekernels.cli.options import Decorator, option_group
from treekernels.data.formats import FORMATS
from treekernels.data.table import Layout
from treekernels.utils.errors import InputError


def layout_options(*, labelled: bool, training: bool = False) -> Decorator:
    """Add the options for reading DATA, which the command gets as one `Layout`."""
    roles = {
        "text": "The column of texts.",
        "text_a": "The column of each pair's first text.",
        "text_b": "The column of each pair's second text.",
        "e1_start": "The column of the first entity's start, in characters from 0.",
        "e1_end": "The column of the first entity's end, which is not included.",
        "e2_start": "The column of the second entity's start.",
        "e2_end": "The column of the second entity's end.",
    }
    if labelled:
        roles |= {"label": "The column of classes.", "score": "The column of numbers to learn."}
    if training:
        roles["group"] = "A column whose equal values keep rows in one fold."

    label_options: dict[str, dict[str, Any]] = {
        "labels": {
            "metavar": "FILE",
            "help": "A label on each line, for DATA's text on that line.",
        },
        "skip_incomplete": {"is_flag": True, "help": "Skip rows without a text, label or score."},
        "skip_label": {
            "metavar": "LABEL",
            "multiple": True,
            "help": "Skip the rows with this label, such as -1 for unlabelled.",
        },
    }
    if training:
        ranked = "Learn to rank each query's candidates: the first text is the query."
        label_options["rank"] = {"is_flag": True, "help": ranked}

    def layout(**given: Any) -> Layout:
        columns = {role: name for role in roles if (name := given.pop(role)) is not None}
        if given.get("labels") and (columns or any(map(given.get, ["format", "sheet", "header"]))):
            raise InputError("--labels is for two plain files, with no header, columns or format")
        if (headless := given.pop("no_header")) and given["header"]:
            raise InputError("give --header or --no-header, not both")
        given["header"] = False if headless else given["header"] or None
        return Layout(columns=columns, **given)

    return option_group(
        "layout",
        layout,
        **{role: {"metavar": "COLUMN", "help": what} for role, what in roles.items()},
        format={
            "type": click.Choice(FORMATS),
            "help": "DATA's format.  [default: told from its name and content]",
        },
        header={"is_flag": True, "help": "The first row is the header, whatever it looks like."},
        no_header={"is_flag": True, "help": "Every row is data. A COLUMN is a number from 1."},
        pad_short_rows={"is_flag": True, "help": "Fill up short rows with empty cells."},
        encoding={"metavar": "NAME", "help": "DATA's encoding.  [default: detected]"},
        sheet={"metavar": "NAME", "help": "The sheet to read from a workbook."},
        tree={"metavar": "NAME", "help": "The tree to take from a .klp file."},
        label_separator={"metavar": "TEXT", "help": "What stands between a cell's several labels."},
        **(label_options if labelled else {}),
    )
