"""`run`: the packaged workflow."""

import json
import re
import shlex
import sys
from collections.abc import Sequence

import click


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("arguments", metavar="[SNAKEMAKE ARGUMENTS]...", nargs=-1, type=click.UNPROCESSED)
def run(arguments: tuple[str, ...]) -> None:
    """Run the workflow in the current folder, on all cores.

    With no argument, it reproduces the paper's two tables under results/. The configs and profiles
    that come with it are found by their usual paths.

    \b
    treekernels run -n
    treekernels run --configfile mine.yaml
    treekernels run --configfile config/paper.yaml --profile workflow/profiles/slurm
    """
    from treekernels.pipeline.runs import run_workflow

    refuse_dotted_keys(arguments)
    run_workflow(arguments)


def refuse_dotted_keys(arguments: Sequence[str]) -> None:
    """Exit on `--config space.window=5`, showing the form that Snakemake takes.

    Snakemake itself ends with a traceback, before it reads the Snakefile. ./run calls this too.
    """
    entries: list[str] = []
    inside = False
    for argument in arguments:
        if option := re.fullmatch(r"(?s)(?:--config(?:=|$)|-C=?)(.*)", argument):
            entries += filter(None, [option[1]])
            inside = True
        elif inside := inside and not argument.startswith("-"):
            entries.append(argument)
    if (nested := list(map(_nested, entries))) != entries:
        sys.exit(f"Error: --config takes no dotted keys; write --config {shlex.join(nested)}")


def _nested(entry: str) -> str:
    """Rewrite `a.b=1` as `a={b: 1}`, and leave any other entry as it is."""
    if not (found := re.fullmatch(r"(?s)([\w-]+)\.([\w.+-]+)=(.*)", entry)):
        return entry
    first, rest, value = found.groups()
    if not re.fullmatch(r"[\w./+-][\w./:*+-]*|[\[{].*", value):  # YAML would split it
        value = json.dumps(value)
    for key in reversed(rest.split(".")):
        value = f"{{{key}: {value}}}"
    return f"{first}={value}"
