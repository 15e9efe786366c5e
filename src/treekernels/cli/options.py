"""The options that several commands share. Each group reaches its command as one argument."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

from treekernels.models.inputs import named_kernels
from treekernels.models.parser import Parser
from treekernels.models.registry import Part
from treekernels.parsing.parsers import PARSERS

Decorator = Callable[[Any], Any]

COUNT, SEED = click.IntRange(min=1), click.IntRange(0, 2**32 - 1)
DECAY = click.FloatRange(0, 1000, min_open=True)


def option_group(argument: str, make: Callable[..., Any], **options: dict[str, Any]) -> Decorator:
    """Add options that become one argument. Beside click's settings, `also` is a spelling."""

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


def _parser(parser: str | None, language: str | None, parser_folder: str | None) -> Parser:
    return Parser(parser, language=language, folder=parser_folder)


parser_options = option_group(
    "parser",
    _parser,
    parser={
        "type": click.Choice(PARSERS),
        "help": "The parser.  [default: spacy]",
    },
    language={"metavar": "CODE", "help": "The language of the texts.  [default: en]"},
    parser_folder={"metavar": "DIR", "help": "A parser model that you have, or a spaCy package."},
)


class KernelOptions(NamedTuple):
    """The options that name a model and its kernels' settings. None is one that was not given."""

    model: str | None
    space: Path | None
    encoder: str | None
    layer: int | None
    encoder_prefix: str | None
    matrices: Path | None
    lam: float | None
    mu: float | None
    penn_leaves: bool | None
    jobs: int | None

    @property
    def overrides(self) -> dict[str, Any]:
        """The settings as `resolve` names them."""
        own = self._asdict() | {
            "prefix": self.encoder_prefix,
            "penn_leaves": self.penn_leaves or None,
        }
        return {k: v for k, v in own.items() if k not in ("model", "encoder_prefix", "jobs")}

    @property
    def are_unset(self) -> bool:
        return not self.model and all(value is None for value in self.overrides.values())

    def parts(self, usual: str, parser: Parser, words: bool = False) -> list[Part]:
        """The kernels that the user names, or else the `usual` ones, for `named_kernels`."""
        name = self.model or usual
        return named_kernels(name, self.jobs or -1, words, parser=parser, **self.overrides)


def kernel_options(what: str, default: str) -> Decorator:
    """`what` starts the help of --model."""
    return option_group(
        "kernels",
        KernelOptions,
        model={
            "also": "--kernel",
            "metavar": "NAME",
            "help": f"{what} A tree kernel is sstk_FORM, stk_FORM, ptk_FORM, sptk_FORM or "
            "csptk_OPERATOR_FORM; one of those after dt_; or add, radd, fadd or rfadd. A FORM is "
            "lct, grct, loct, clct or cgrct, and an OPERATOR sum, product, dilation, support or "
            f"fadd. A+B is a sum.  [default: {default}]",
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
        encoder_prefix={"metavar": "TEXT", "help": "Put before each text, such as query: for e5."},
        matrices={"type": Path, "metavar": "DIR", "help": "For fadd and rfadd, from the workflow."},
        lam={"type": DECAY, "help": "The decay for gaps between children.  [default: 0.4]"},
        mu={"type": DECAY, "help": "The decay for depth.  [default: 0.4]"},
        penn_leaves={"is_flag": True, "help": "Let an SPTK smooth the words of Penn brackets."},
        jobs={"type": COUNT, "help": "Threads for the kernel.  [default: all cores]"},
    )


out_option = click.option(
    "--out", type=Path, metavar="FILE", help="File to write.  [default: standard output]"
)
