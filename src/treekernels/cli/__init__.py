"""The `treekernels` command. Results go to standard output, and the rest to standard error."""

import logging
import signal
import sys
from functools import partial
from typing import Any

import click

from treekernels.cli import explain, gram, predict, run, similarity, space, train, trees
from treekernels.utils.errors import InputError
from treekernels.utils.offline import is_offline, set_offline


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # as after `| head`; click ends quietly
            raise
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException("there is not enough memory for this data") from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


class _Once(logging.Filter):
    """A command may read a file twice, or fit several models."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        new = record.getMessage() not in self._said
        self._said.add(record.getMessage())
        return new


def _go_offline(ctx: click.Context, _: click.Parameter, given: bool) -> None:
    ctx.find_root().call_on_close(partial(set_offline, is_offline()))  # for a caller in Python
    if given:
        set_offline()


_offline = click.option(
    "--offline",
    is_flag=True,
    expose_value=False,
    callback=_go_offline,
    help="Download nothing, and say what is missing.",
)
_COMMANDS = (
    *(train.train, predict.predict, explain.explain, similarity.similarity),
    *(trees.trees, gram.gram, space.space, run.run),
)


@click.group(
    cls=_Commands,
    commands=list(map(_offline, _COMMANDS)),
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
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that scratch files are removed
    (handler := logging.StreamHandler()).addFilter(_Once())
    logging.basicConfig(format="%(message)s", handlers=[handler])
    logging.getLogger("treekernels").setLevel(logging.INFO)
