"""The `treekernels` command. Results go to standard output, and the rest to standard error."""

import logging
from collections import UserDict
from functools import partial
from importlib import import_module
from typing import Any

import click

from treekernels.utils.environment import claim_process, is_offline, set_offline
from treekernels.utils.errors import InputError
from treekernels.utils.progress import hidden
from treekernels.utils.signals import exit_on_signals, prompt_exit

# Each has a module of its name. The summaries are here so that --help imports none.
_SUMMARIES = {
    "train": "Learn labels or scores of texts, relations or pairs, or to rank.",
    "predict": "Add a column of predictions to DATA.",
    "evaluate": "Score a model on labelled rows, or compare two models.",
    "explain": "Show why a model decides as it does, for a text or a pair.",
    "audit": "List the rows of DATA whose labels are most likely wrong.",
    "suggest": "Pick the texts of POOL that are most worth labelling.",
    "search": "Find the texts of DATA that are most like a text or a tree.",
    "bundle": "Write a model with its encoder and parser, for another machine.",
    "similarity": "Print the kernel value of two texts.",
    "trees": "Write the trees of DATA as brackets, for KeLP, or as a picture.",
    "gram": "Write the kernel matrix of DATA's texts, for numpy or LIBSVM.",
    "space": "Build a word space from a corpus, by positive PMI and SVD.",
    "run": "Run the workflow in the current folder, on all cores.",
}


def _printable(message: str) -> str:
    from treekernels.utils.text import printable_lines  # it imports numpy, which --help can spare

    return printable_lines(message)


class _LazyCommands(UserDict[str, Any]):
    """The commands by name. Each is imported when it is first asked for."""

    def __getitem__(self, name: str) -> click.Command:
        if self.data[name] is None:
            self.data[name] = _offline_option(getattr(import_module(f"{__name__}.{name}"), name))
        return self.data[name]


def _refuse_repeats(command: click.Command, arguments: list[str]) -> None:
    """Refuse two values for an option that takes one, of which click would keep the last."""
    options = (x for x in command.params if isinstance(x, click.Option) and not x.is_flag)
    by_spelling = {spelling: option for option in options for spelling in option.opts}
    first: dict[click.Option, str] = {}
    for argument in (rest := iter(arguments)):
        spelling, equals, value = argument.partition("=")
        if argument == "--":
            break
        if option := by_spelling.get(spelling):
            value = value if equals else next(rest, "")
            if first.setdefault(option, value) != value and not option.multiple:
                both = f"{first[option]!r} and {value!r}"
                raise click.UsageError(f"{option.opts[0]} takes one value, but is given {both}")


class _Group(click.Group):
    """Shows errors of input as one line, and lists the commands without importing them."""

    def invoke(self, ctx: click.Context) -> Any:
        claim_process()
        exit_on_signals()
        try:
            with prompt_exit():
                return super().invoke(ctx)
        except BrokenPipeError:  # as after `| head`; click ends quietly
            raise
        except (InputError, OSError) as error:
            raise click.ClickException(_printable(str(error))) from None
        except MemoryError:
            raise click.ClickException("there is not enough memory for this data") from None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(command, rest)
        return name, command, rest

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_SUMMARIES.items()))


class _Notices(logging.StreamHandler):
    """Prints each message once, as a command may read a file twice or fit several models."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def format(self, record: logging.LogRecord) -> str:
        return _printable(super().format(record))  # it may quote a stranger's model or file

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() not in self._said:
            self._said.add(record.getMessage())
            with hidden():
                super().emit(record)


def _go_offline(ctx: click.Context, _: click.Parameter, given: bool) -> None:
    ctx.find_root().call_on_close(partial(set_offline, is_offline()))  # for a caller in Python
    if given:
        set_offline()


_offline_option = click.option(
    "--offline",
    is_flag=True,
    expose_value=False,
    callback=_go_offline,
    help="Download nothing, and say what is missing.",
)


@click.group(
    cls=_Group,
    commands=_LazyCommands(dict.fromkeys(_SUMMARIES)),
    context_settings={
        "show_default": True,
        "max_content_width": 100,
        "help_option_names": ["--help", "-h"],
    },
)
@click.version_option(package_name="treekernels")
def main() -> None:
    """Fast tree kernels for text.

    \b
    treekernels train questions.csv --out model
    treekernels predict model new.csv
    treekernels explain model "Who built the bridge?"
    """
    logging.basicConfig(format="%(message)s", handlers=[_Notices()])
    logging.getLogger("treekernels").setLevel(logging.INFO)
