"""`treekernels space`: build a word space from a corpus."""

import math
from pathlib import Path
from typing import Any

import click

from treekernels.cli.options import COUNT, SEED
from treekernels.cli.output import guard
from treekernels.utils.languages import DEFAULT_LANGUAGE, language_code
from treekernels.utils.progress import step


@click.command()
@click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(True, dir_okay=False)
)
@click.option("--out", required=True, type=Path, metavar="DIR", help="The folder to write.")
@click.option("--min-count", default=5, type=COUNT, help="Occurrences that a word needs.")
@click.option("--dim", default=250, type=COUNT, help="Dimensions kept by the SVD.")
@click.option("--window", default=3, type=COUNT, help="Tokens counted on each side.")
@click.option("--features", default=20000, type=COUNT, help="Frequent words used as contexts.")
@click.option(
    "--context-power",
    default=0.75,
    type=click.FloatRange(0, 10, min_open=True),
    help="PMI raises context counts to this power.",
)
@click.option(
    "--singular-power",
    default=0.5,
    type=click.FloatRange(0, 10),
    help="Vectors are scaled by the singular values to this power.",
)
@click.option(
    "--language",
    default=DEFAULT_LANGUAGE,
    type=language_code,
    metavar="CODE",
    help="The lemma dictionary for plain text, or none.",
)
@click.option("--seed", default=0, type=SEED, help="For the SVD.")
@click.option(
    "--jobs", default=2, type=COUNT, help="Threads, and shards at a time; a shard takes up to 4 GB."
)
def space(files: tuple[str, ...], out: Path, **settings: Any) -> None:
    """Build a word space from a corpus, by positive PMI and SVD.

    A FILE is WaCky text of three or six columns, CoNLL-U, CoreNLP's CoNLL, WikiExtractor's output,
    JSON Lines, ukwac_preproc, or plain text with a sentence on each line. It may be compressed
    (gzip, bzip2, xz, zstd), or in zip or tar.
    """
    from treekernels.space.build import build_space

    if math.isnan(settings["context_power"] + settings["singular_power"]):
        raise click.UsageError("a power must be a number")
    guard(out)
    with step("Building the word space"):
        built = build_space(files, out, **settings)
    click.echo(f"{out}: {len(built):,} words in {built.dim} dimensions")
