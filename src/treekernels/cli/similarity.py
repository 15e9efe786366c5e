from __future__ import annotations

from typing import TYPE_CHECKING

import click

from treekernels.cli import options

if TYPE_CHECKING:
    from treekernels.parsing.settings import Parser

KERNEL = "csptk_dilation_cgrct"  # the paper's best on pairs


@click.command()
@click.argument("texts", metavar="TEXT TEXT", nargs=2)
@options.kernel_options(KERNEL)
@options.parser_options
def similarity(texts: tuple[str, str], kernels: options.KernelChoice, parser: Parser) -> None:
    """Print the kernel value of two texts.

    Under one kernel, equal texts have 1 and texts with nothing in common 0.
    """
    from treekernels.parsing.settings import sources
    from treekernels.trees.forms import tree_of

    parses, total = sources(texts, parser), 0.0
    for kernel, form in kernels.each([KERNEL], parser):
        first, second = (tree_of(parse, form, collapsed=True) for parse in parses)
        total += kernel.paired([first], [second])[0]
    click.echo(f"{total:.6f}")
