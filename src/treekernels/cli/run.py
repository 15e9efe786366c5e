"""`run`: the packaged workflow."""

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

    run_workflow(arguments)
