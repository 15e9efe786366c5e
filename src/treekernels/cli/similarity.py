"""`similarity`: the kernel value of two texts."""

import shlex

import click

from treekernels.cli import options
from treekernels.cli.output import check_is_no_file
from treekernels.models.parser import Parser
from treekernels.models.tasks import TEXT_CLASSES
from treekernels.models.texts import Texts
from treekernels.models.values import check_space
from treekernels.utils.progress import step

KERNEL = "csptk_dilation_cgrct"  # the paper's best on pairs


@click.command()
@click.argument("texts", metavar="TEXT TEXT", nargs=2)
@options.kernel_options("The kernel.", KERNEL)
@options.parser_options
def similarity(texts: tuple[str, str], kernels: options.KernelOptions, parser: Parser) -> None:
    """Print the kernel value of two texts.

    Under one kernel, equal texts have 1 and texts with nothing in common 0.
    """
    for text in texts:
        check_is_no_file(
            text,
            f'for its content, write "$(cat {shlex.quote(text)})", and to compare the lines of two '
            "files, run gram A --against B",
        )
    both, total = Texts(texts, parser, collapsed=True), 0.0
    TEXT_CLASSES.check_texts(both.strings)
    for part in kernels.parts(KERNEL, parser):
        with step("Comparing"):
            check_space(part, trees := both.trees(part.form))
            total += part.kernel.paired(trees[:1], trees[1:])[0]
    click.echo(f"{total:.6f}")
