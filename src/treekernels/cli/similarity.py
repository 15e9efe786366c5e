import click

from treekernels.cli import options
from treekernels.models.parser import Parser
from treekernels.models.texts import Texts
from treekernels.utils.progress import step

KERNEL = "csptk_dilation_cgrct"  # the paper's best on pairs


@click.command()
@click.argument("texts", metavar="TEXT TEXT", nargs=2)
@options.kernel_options(KERNEL)
@options.parser_options
def similarity(texts: tuple[str, str], kernels: options.KernelChoice, parser: Parser) -> None:
    """Print the kernel value of two texts.

    Under one kernel, equal texts have 1 and texts with nothing in common 0.
    """
    both, total = Texts(texts, parser, collapsed=True), 0.0
    both.check_entities(needed=False)
    for kernel, form in kernels.each([KERNEL], parser):
        with step("Comparing"):
            total += kernel.paired(both.trees(form)[:1], both.trees(form)[1:])[0]
    click.echo(f"{total:.6f}")
