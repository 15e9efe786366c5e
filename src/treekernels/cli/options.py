"""The options that several commands share. Each group reaches its command as one argument."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from treekernels.data.formats import FORMATS
from treekernels.data.table import Layout
from treekernels.space.encoder import Encoder
from treekernels.utils.errors import InputError

if TYPE_CHECKING:
    from treekernels.defaults import Comparing
    from treekernels.parsing.settings import Parser

Decorator = Callable[[Any], Any]

COUNT, SEED = click.IntRange(min=1), click.IntRange(0, 2**32 - 1)
DECAY = click.FloatRange(0, 1000, min_open=True)


def _group(argument: str, make: Callable[..., Any], **options: dict[str, Any]) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def gathered(**given: Any) -> None:
            made = make(**{name: given.pop(name) for name in options})
            command(**given, **{argument: made})

        for name, settings in reversed(options.items()):
            click.option(f"--{name.replace('_', '-')}", **settings)(gathered)
        return gathered

    return decorate


def layout_options(*, labelled: bool) -> Decorator:
    roles = {
        "text": "The column of texts.",
        "text_a": "The column of each pair's first text.",
        "text_b": "The column of its second.",
    }
    if labelled:
        roles |= {"label": "The column of classes.", "score": "The column of the pairs' scores."}

    def layout(**given: Any) -> Layout:
        columns = {role: name for role in roles if (name := given.pop(role)) is not None}
        return Layout(columns=columns, **given)

    return _group(
        "layout",
        layout,
        **{role: {"metavar": "COLUMN", "help": what} for role, what in roles.items()},
        format={"type": click.Choice(FORMATS), "help": "Else told from DATA's name and content."},
        encoding={"metavar": "NAME", "help": "If it is not UTF-8, UTF-16 or Windows-1252."},
        sheet={"metavar": "NAME", "help": "The sheet to read from a workbook."},
        tree={"metavar": "NAME", "help": "The tree to take from a .klp file."},
    )


def _parser(parser: str | None, language: str, parser_folder: str | None) -> Parser:
    from treekernels.parsing.settings import Parser

    return Parser(parser, language=language, folder=parser_folder)


parser_options = _group(
    "parser",
    _parser,
    parser={
        "type": click.Choice(["stanza", "spacy"]),
        "help": "Else the first of them whose model can be had.",
    },
    language={"default": "en", "metavar": "CODE", "help": "The language of the texts."},
    parser_folder={"metavar": "DIR", "help": "A parser model that you have, or a spaCy package."},
)


class KernelChoice(NamedTuple):
    kernel: str | None
    space: Path | None
    encoder: str | None
    layer: int
    matrices: Path | None
    lam: float
    mu: float
    jobs: int | None

    def each(self, usual: Sequence[str], parser: Parser) -> list[Comparing]:
        """The kernels that the user names, or else the `usual` ones."""
        from treekernels.defaults import named_kernels

        names = self.kernel.split("+") if self.kernel else usual
        options: dict[str, Any] = {"space": self.space, "lam": self.lam, "mu": self.mu}
        if self.encoder:
            if self.space:
                raise InputError("give --space or --encoder, not both")
            options["encoder"] = Encoder(self.encoder, self.layer)
        elif self.layer != -1:
            raise InputError("--layer needs --encoder")
        options |= {"matrices": self.matrices, "threads": self.jobs or -1}
        return named_kernels(names, parser.language, **options)

    def summed(self, usual: Sequence[str], parser: Parser) -> Comparing:
        (total, form), *others = self.each(usual, parser)
        for kernel, other in others:
            if other != form:
                raise InputError(f"kernels that are added need one form, not {form} and {other}")
            total += kernel
        return total, form


def kernel_options(usual: str) -> Decorator:
    return _group(
        "kernels",
        KernelChoice,
        kernel={
            "metavar": "NAME[+NAME]",
            "help": "sstk_FORM, stk_FORM, ptk_FORM, sptk_FORM or csptk_OPERATOR_FORM; one of those "
            "after dt_; or add, radd, fadd or rfadd. A FORM is lct, grct, loct, clct or cgrct, and "
            f"an OPERATOR sum, product, dilation, support or fadd.  [default: {usual}]",
        },
        space={
            "type": Path,
            "metavar": "PATH",
            "help": "A word space or a file of vectors. Else the default one, built on first use.",
        },
        encoder={
            "metavar": "NAME",
            "help": "A Hugging Face encoder or its folder, in place of a word space.",
        },
        layer={"default": -1, "help": "The encoder's: 0 is the embeddings, and -1 the last."},
        matrices={"type": Path, "metavar": "DIR", "help": "For fadd and rfadd, from the workflow."},
        lam={"default": 0.4, "type": DECAY, "help": "The decay for gaps between children."},
        mu={"default": 0.4, "type": DECAY, "help": "The decay for depth."},
        jobs={"type": COUNT, "help": "Threads for the kernel.  [default: all cores]"},
    )


def model_argument(command: Callable[..., None]) -> Callable[..., None]:
    """MODEL, loaded."""

    @click.argument("model", type=Path)
    @click.option("--parser-folder", metavar="DIR", help="If the parser's own folder has moved.")
    @wraps(command)
    def loading(model: Path, parser_folder: str | None, **given: Any) -> None:
        from treekernels.estimators.saving import load_model

        command(model=load_model(model, parser_folder=parser_folder), **given)

    return loading


out_option = click.option("--out", type=Path, metavar="FILE", help="Else standard output.")
