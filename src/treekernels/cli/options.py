"""The options that several commands share. Each group reaches its command as one argument."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

from treekernels.data.columns import TEXT_ROLES
from treekernels.data.formats import FORMATS
from treekernels.data.offsets import UNITS
from treekernels.data.table import Layout
from treekernels.models.inputs import named_kernels
from treekernels.models.parser import Parser
from treekernels.models.registry import Part
from treekernels.parsing.parsers import PARSERS
from treekernels.utils.errors import InputError

Decorator = Callable[[Any], Any]

COUNT, SEED = click.IntRange(min=1), click.IntRange(0, 2**32 - 1)
DECAY = click.FloatRange(0, 1000, min_open=True)


def option_group(argument: str, make: Callable[..., Any], **options: dict[str, Any]) -> Decorator:
    """Add options whose values `make` turns into one argument of the command.

    Each option has click's settings, and may have a second spelling as `also`.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def gathered(**given: Any) -> None:
            made = make(**{name: given.pop(name) for name in options})
            command(**given, **{argument: made})

        for name, settings in reversed(options.items()):
            own = {key: value for key, value in settings.items() if key != "also"}
            spellings = filter(None, [f"--{name.replace('_', '-')}", settings.get("also")])
            click.option(*spellings, name, **own)(gathered)
        return gathered

    return decorate


def _parser(parser: str | None, parser_folder: str | None, **more: Any) -> Parser:
    return Parser(parser, folder=parser_folder, **more)


parser_options = option_group(
    "parser",
    _parser,
    parser={"type": click.Choice(PARSERS), "help": "The parser.  [default: spacy]"},
    language={
        "metavar": "CODE",
        "help": "The texts' language.  [default: detected to train, else en]",
    },
    parser_folder={"metavar": "DIR", "help": "A parser model that you have, or a spaCy package."},
    split_sentences={
        "type": bool,
        "metavar": "yes|no",
        "help": "Give each sentence of a text its own tree.  [default: yes]",
    },
)


class KernelOptions(NamedTuple):
    """The options that name a model and its kernels' settings."""

    model: str | None
    threads: int
    overrides: dict[str, Any]  # the settings that were given, as `resolve` names them

    def parts(self, usual: str, parser: Parser, words: bool = False) -> list[Part]:
        """Build the kernels that the user names, or else the `usual` ones."""
        name = self.model or usual
        return named_kernels(name, self.threads, words, parser=parser, **self.overrides)


def _kernels(
    model: str | None, jobs: int | None, encoder_prefix: str | None, penn_leaves: bool, **given: Any
) -> KernelOptions:
    given |= {"prefix": encoder_prefix, "penn_leaves": penn_leaves or None}
    return KernelOptions(model, jobs or -1, {k: v for k, v in given.items() if v is not None})


def kernel_options(what: str, default: str) -> Decorator:
    """Add --model, whose help starts with `what`, and the options of its kernels."""
    return option_group(
        "kernels",
        _kernels,
        model={
            "also": "--kernel",
            "metavar": "NAME",
            "help": f"{what} A tree kernel is sstk_FORM, stk_FORM, ptk_FORM, sptk_FORM or "
            "csptk_OPERATOR_FORM; one of those after dt_; or add, radd, fadd, rfadd, mult, tensor "
            "or lexfunc. A FORM is lct, grct, loct, clct or cgrct, and an OPERATOR sum, product, "
            f"dilation, support, tensor, fadd or lexfunc. A+B is a sum.  [default: {default}]",
        },
        space={
            "type": Path,
            "metavar": "PATH",
            "help": "A word space or a file of vectors.  [default: one built on first use]",
        },
        encoder={
            "metavar": "NAME",
            "help": "A Hugging Face encoder or its folder: the model's, or in place of its word "
            "space.  [default: all-MiniLM-L6-v2, if the model has one]",
        },
        layer={"type": int, "help": "The encoder's layer: 0 is the embeddings, and -1 the last."},
        encoder_prefix={
            "metavar": "TEXT",
            "help": "Put before each text.  [default: the encoder's own prompt]",
        },
        matrices={
            "type": Path,
            "metavar": "DIR",
            "help": "For fadd, rfadd and lexfunc, from the workflow.",
        },
        lam={"type": DECAY, "help": "The decay for gaps between children.  [default: 0.4]"},
        mu={"type": DECAY, "help": "The decay for depth.  [default: 0.4]"},
        penn_leaves={"is_flag": True, "help": "Let an SPTK smooth the words of Penn brackets."},
        jobs={"type": COUNT, "help": "Threads for the kernel.  [default: all cores]"},
    )


out_option = click.option(
    "--out", type=Path, metavar="FILE", help="File to write.  [default: standard output]"
)
table_option = click.option(
    "--out",
    type=Path,
    metavar="FILE",
    help="A file in the format that its name says: .csv, .tsv, .xlsx, .jsonl, .json or .parquet.  "
    "[default: TSV on standard output]",
)


def layout_options(*, labelled: bool, training: bool = False, separator: bool = False) -> Decorator:
    """Add the options for reading DATA, which the command gets as one `Layout`.

    A command that reads no labels takes a `separator` for them if it writes any.
    """
    roles = {
        "text": "The column of texts, or a path such as data.text. Repeat it to join several.",
        "text_a": "The column of each pair's first text.",
        "text_b": "The column of each pair's second text.",
        "e1_start": "The column of the first entity's start, counted from 0.",
        "e1_end": "The column of the first entity's end, which is not included.",
        "e2_start": "The column of the second entity's start.",
        "e2_end": "The column of the second entity's end.",
    }
    if labelled:
        roles["label"] = "The column of classes. Repeat it for a set of labels in several columns."
        roles["score"] = "The column of numbers to learn."
        roles["group"] = "A column whose equal values keep rows together, such as a document's."

    label_options: dict[str, dict[str, Any]] = {
        "labels": {
            "metavar": "FILE",
            "help": "A label on each line, for DATA's text on that line.",
        },
        "skip_incomplete": {"is_flag": True, "help": "Skip bad rows, whatever is wrong."},
        "skip_label": {
            "metavar": "LABEL",
            "multiple": True,
            "help": "Skip the rows with this label, such as -1 for unlabelled.",
        },
        "exact_labels": {"is_flag": True, "help": "Keep labels apart that differ as us and US do."},
        "raw_labels": {
            "is_flag": True,
            "help": "Take a label's number, without its format in a workbook or name in Parquet.",
        },
    }
    if training:
        ranked = "Learn to rank each query's candidates: the first text is the query."
        label_options["rank"] = {"is_flag": True, "help": ranked}

    between = {"metavar": "TEXT", "help": "What stands between a cell's several labels."}

    def layout(**given: Any) -> Layout:
        named = {role: own for role in roles if (own := given.pop(role)) not in (None, ())}
        columns = {k: v[0] if isinstance(v, tuple) and len(v) == 1 else v for k, v in named.items()}
        if given.get("labels") and (columns or any(map(given.get, ["format", "sheet", "header"]))):
            raise InputError("--labels is for two plain files, with no header, columns or format")
        if (headless := given.pop("no_header")) and given["header"]:
            raise InputError("give --header or --no-header, not both")
        given["header"] = False if headless else given["header"] or None
        return Layout(columns=columns, **given)

    return option_group(
        "layout",
        layout,
        **{
            role: {"metavar": "COLUMN", "help": what, "multiple": role in (*TEXT_ROLES, "label")}
            for role, what in roles.items()
        },
        offsets={
            "type": click.Choice(UNITS),
            "metavar": "UNIT",
            "help": f"What the entities' offsets count: {', '.join(UNITS)}.  [default: characters, "
            "or tokens in a list of them]",
        },
        format={
            "type": click.Choice(FORMATS),
            "help": "DATA's format.  [default: told from its name and content]",
        },
        header={"is_flag": True, "help": "The first row is the header, whatever it looks like."},
        no_header={"is_flag": True, "help": "Every row is data. A COLUMN is a number from 1."},
        pad_short_rows={"is_flag": True, "help": "Fill up short rows with empty cells."},
        encoding={"metavar": "NAME", "help": "DATA's encoding.  [default: detected]"},
        sheet={"metavar": "NAME", "help": "The sheet to read from a workbook."},
        tree={
            "metavar": "NAME",
            "help": "The tree to take from a .klp file, or two as a pair: 1,2.",
        },
        **({"label_separator": between} if labelled or separator else {}),
        **(label_options if labelled else {}),
    )
