"""The options that several commands share. Each group reaches its command as one argument."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click
from click.core import ParameterSource

from treekernels.encoders.encoder import Encoder
from treekernels.kernels.composition.full_additive import FullAdditive
from treekernels.models.config import Config, default_config
from treekernels.models.inputs import ConfigInputs
from treekernels.models.kernels import KernelSpec, kernel_spec
from treekernels.models.parser import Parser
from treekernels.models.tasks import PAIR_SCORES
from treekernels.parsing.parsers import PARSERS
from treekernels.space.word_space import WordSpace
from treekernels.trees.forms import OF_RELATIONS
from treekernels.utils.errors import InputError
from treekernels.utils.progress import step

Decorator = Callable[[Any], Any]

COUNT, SEED = click.IntRange(min=1), click.IntRange(0, 2**32 - 1)
DECAY = click.FloatRange(0, 1000, min_open=True)


def option_group(argument: str, make: Callable[..., Any], **options: dict[str, Any]) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def gathered(**given: Any) -> None:
            made = make(**{name: given.pop(name) for name in options})
            command(**given, **{argument: made})

        for name, settings in reversed(options.items()):
            click.option(f"--{name.replace('_', '-')}", **settings)(gathered)
        return gathered

    return decorate


def was_given(option: str) -> bool:
    """Whether the user wrote it. Only then does it overrule a config."""
    source = click.get_current_context().get_parameter_source(option)
    return source is not ParameterSource.DEFAULT


def _parser(parser: str | None, language: str, parser_folder: str | None) -> Parser:
    return Parser(parser, language=language, folder=parser_folder)


parser_options = option_group(
    "parser",
    _parser,
    parser={
        "type": click.Choice(PARSERS),
        "help": "The parser.  [default: the first whose model is available]",
    },
    language={"default": "en", "metavar": "CODE", "help": "The language of the texts."},
    parser_folder={"metavar": "DIR", "help": "A parser model that you have, or a spaCy package."},
)


class KernelChoice(NamedTuple):
    kernel: str | None
    space: Path | None
    encoder: str | None
    layer: int
    encoder_prefix: str | None
    matrices: Path | None
    lam: float
    mu: float
    penn_leaves: bool
    jobs: int | None

    def inputs(self, config: Config, specs: Sequence[KernelSpec]) -> ConfigInputs:
        """The config's space, encoder and matrices for `specs`, or those of these options."""
        settable = "lam", "mu", "layer", "penn_leaves"
        given = {key: getattr(self, key) for key in settable if was_given(key)}
        if self.encoder_prefix and not (self.encoder or any(s.needs_encoder for s in specs)):
            raise InputError("--encoder-prefix needs --encoder")
        if self.penn_leaves and not any("penn_leaves" in spec.options for spec in specs):
            raise InputError("--penn-leaves is for an SPTK on a word space: --kernel sptk_lct")
        for options in (
            config["kernel"],
            *config["per_kernel"].values(),
            *config["kernels"].values(),
        ):
            options |= {key: value for key, value in given.items() if key in options}
        config["encoder"] |= {"model": self.encoder} if self.encoder else {}
        config["auto"] |= {"encoder": self.encoder} if self.encoder else {}
        config["encoder"] |= {"layer": self.layer} if was_given("layer") else {}
        config["encoder"] |= {"prefix": self.encoder_prefix} if self.encoder_prefix else {}
        config["space"] |= {"vectors": str(self.space)} if self.space else {}
        inputs = ConfigInputs(config, threads=self.jobs or -1)
        if self.space and any(spec.needs_space for spec in specs):
            with step("Reading the word space"):
                inputs.space = WordSpace.load(self.space)
        if self.matrices:
            inputs.matrices = FullAdditive.load(self.matrices)
        return inputs

    @property
    def is_untouched(self) -> bool:
        return not any(was_given(name) for name in self._fields if name != "jobs")

    def each(self, usual: Sequence[str], parser: Parser) -> list[tuple[Any, str]]:
        """The kernels that the user names, or else the `usual` ones, with their forms."""
        names, inputs = self.named(usual, parser)
        return inputs.kernels(names)

    def named(self, usual: Sequence[str], parser: Parser) -> tuple[Sequence[str], ConfigInputs]:
        """The same kernels' names, and what they are made from."""
        names = self.kernel.split("+") if self.kernel else usual
        if self.encoder and self.space:
            raise InputError("give --space or --encoder, not both")
        if self.layer != -1 and not self.encoder:
            raise InputError("--layer needs --encoder")
        if relational := [name for name in names if name.endswith(OF_RELATIONS)]:
            raise InputError(
                f"{relational[0]} is only for train, on texts with <e1>...</e1> and <e2>...</e2>; "
                "take another form, such as lct"
            )
        config = default_config() | {"language": parser.language}
        specs = [kernel_spec(name, PAIR_SCORES, config) for name in names]
        if not self.matrices and any(spec.needs_matrices for spec in specs):
            raise InputError(
                "FADD needs --matrices: the folder full_additive in the results of a workflow run "
                "that has such a model, on the same word space"
            )
        inputs = self.inputs(config, specs)
        if self.encoder:
            inputs.space = Encoder(self.encoder, self.layer, prefix=self.encoder_prefix or "")
        return names, inputs

    def summed(self, usual: Sequence[str], parser: Parser) -> tuple[Any, str]:
        (total, form), *others = self.each(usual, parser)
        for kernel, other in others:
            if other != form:
                raise InputError(f"kernels that are added need one form, not {form} and {other}")
            total += kernel
        return total, form


def kernel_options(usual: str, others: str = "") -> Decorator:
    return option_group(
        "kernels",
        KernelChoice,
        kernel={
            "metavar": "NAME[+NAME]",
            "help": "sstk_FORM, stk_FORM, ptk_FORM, sptk_FORM or csptk_OPERATOR_FORM; one of those "
            "after dt_; or add, radd, fadd or rfadd. A FORM is lct, grct, loct, clct or cgrct, and "
            f"an OPERATOR sum, product, dilation, support or fadd.{others}  [default: {usual}]",
        },
        space={
            "type": Path,
            "metavar": "PATH",
            "help": "A word space or a file of vectors.  [default: one built on first use]",
        },
        encoder={
            "metavar": "NAME",
            "help": "A Hugging Face encoder or its folder, in place of a word space.",
        },
        layer={"default": -1, "help": "The encoder's: 0 is the embeddings, and -1 the last."},
        encoder_prefix={"metavar": "TEXT", "help": "Put before each text, such as query: for e5."},
        matrices={"type": Path, "metavar": "DIR", "help": "For fadd and rfadd, from the workflow."},
        lam={"default": 0.4, "type": DECAY, "help": "The decay for gaps between children."},
        mu={"default": 0.4, "type": DECAY, "help": "The decay for depth."},
        penn_leaves={"is_flag": True, "help": "Let an SPTK smooth the words of Penn brackets."},
        jobs={"type": COUNT, "help": "Threads for the kernel.  [default: all cores]"},
    )


out_option = click.option(
    "--out", type=Path, metavar="FILE", help="File to write.  [default: standard output]"
)
