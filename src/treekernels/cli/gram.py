import logging
import shutil
from pathlib import Path

import click

from treekernels.cli import export, options
from treekernels.cli.output import result_file
from treekernels.data.cells import spellings
from treekernels.data.datasets import Row
from treekernels.data.rows import Data
from treekernels.data.table import Layout
from treekernels.models.parser import Parser
from treekernels.models.tasks import TEXT_CLASSES
from treekernels.models.texts import Texts
from treekernels.trees.forms import check_roots
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError, located

log = logging.getLogger(__name__)


@click.command()
@click.argument("data", type=Path)
@click.option("--against", type=Path, metavar="TRAIN", help="The columns' texts, if not DATA's.")
@click.option(
    "--to",
    type=click.Choice(["npy", "libsvm"]),
    help="The format.  [default: npy if --out ends in .npy, or else libsvm]",
)
@options.out_option
@options.layout_options(labelled=True)
@options.kernel_options("csptk_sum_clct")
@options.parser_options
def gram(
    data: Path,
    against: Path | None,
    to: str | None,
    out: Path | None,
    layout: Layout,
    kernels: options.KernelChoice,
    parser: Parser,
) -> None:
    """Write the kernel matrix of DATA's texts, for numpy or LIBSVM.

    LIBSVM's labels are numbers, so other classes are numbered from 1 in alphabetical order. For
    its test file, give the training file as --against.
    """
    to = to or ("npy" if out and out.suffix.lower() == ".npy" else "libsvm")
    labelled = None if to == "libsvm" else False
    rows = _rows(data, layout, labelled)
    columns = _rows(against, layout, labelled) if against else rows
    shape = len(rows), len(columns)
    with result_file(out, data, against) as file:
        _state_size(shape, export.CELL_BYTES[to], out)
        kernel, form = kernels.summed(TEXT_CLASSES.default_kernels(columns[0].items[0]), parser)

        def trees(path: Path, rows: list[Row]) -> list[Tree]:
            with located(path):
                return list(Texts.of_rows(rows, parser, collapsed=True).trees(form))

        own, others = trees(data, rows), trees(against, columns) if against else None
        if others:
            with located(data):
                check_roots(own, sorted({tree.kind for tree in others}), f"{against} has")
        kernel = kernel._fitted(others or own)
        bands = export.bands(kernel, own, others)
        if to == "npy":
            export.write_npy(file, bands, shape)
        else:
            labels, known = ([str(row.gold) for row in part] for part in (rows, columns))
            usual = spellings([*dict.fromkeys(known), *sorted(set(labels) - set(known))])
            numbers = export.libsvm_labels([usual[label] for label in labels], known)
            export.write_libsvm(file, bands, numbers)


def _rows(path: Path, layout: Layout, labelled: bool | None) -> list[Row]:
    source = Data.read(path, layout, labelled=labelled)
    if source.shape.pairs:
        raise InputError(f"{path} holds pairs; name one column of texts with --text")
    return source.rows()


def _state_size(shape: tuple[int, int], cell_bytes: int, out: Path | None) -> None:
    size = shape[0] * shape[1] * cell_bytes
    needs = f"The matrix of {shape[0]:,} x {shape[1]:,} takes about {max(size / 1e6, 1):,.0f} MB"
    if out and size > (free := shutil.disk_usage(out.resolve().parent).free):
        raise InputError(f"{needs}, and {free / 1e6:,.0f} MB is free")
    log.info("%s", needs)
