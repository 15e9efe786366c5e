"""`gram`: a kernel matrix for other programs, written a band of rows at a time."""

import logging
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain
from operator import iadd
from pathlib import Path
from typing import IO

import click
import numpy as np
from numpy.lib.format import write_array_header_1_0

from treekernels.cli import options
from treekernels.cli.output import ending_of, result_file
from treekernels.data.cells import spellings
from treekernels.data.datasets import Row
from treekernels.data.formats import shared_by
from treekernels.data.rows import Data
from treekernels.data.table import Layout, Table
from treekernels.kernels.algebra import Kernel
from treekernels.models.parser import Parser
from treekernels.models.registry import Part
from treekernels.models.resolve import model_for_trees
from treekernels.models.tasks import TEXT_CLASSES
from treekernels.models.texts import Texts
from treekernels.models.values import check_space
from treekernels.trees.forest import Forest
from treekernels.trees.forms import check_roots, root_kinds
from treekernels.utils.errors import InputError, located
from treekernels.utils.progress import progress, step
from treekernels.utils.threads import batches

log = logging.getLogger(__name__)

KERNEL = "csptk_sum_clct"  # the paper's best on single texts
HELD_CELLS = 64_000_000  # half a gigabyte
CELL_BYTES = {"npy": 8, "libsvm": 17}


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
@options.kernel_options("The kernel.", KERNEL)
@options.parser_options
def gram(
    data: Path,
    against: Path | None,
    to: str | None,
    out: Path | None,
    layout: Layout,
    kernels: options.KernelOptions,
    parser: Parser,
) -> None:
    """Write the kernel matrix of DATA's texts, for numpy or LIBSVM.

    LIBSVM's labels are numbers, so other classes are numbered from 1 in alphabetical order. For
    its test file, give the training file as --against.
    """
    endings = [to] if to else list(CELL_BYTES)
    to = to or ("npy" if ending_of(out) == "npy" else "libsvm")
    labelled = None if to == "libsvm" else False
    layout = shared_by([data, against], layout)
    with result_file(out, endings) as file:
        _, rows = read_texts(data, layout, labelled)
        columns = read_texts(against, layout, labelled)[1] if against else rows
        shape = len(rows), len(columns)
        _state_size(shape, CELL_BYTES[to], out)
        example = columns[0].items[0]
        given = isinstance(example, dict)
        parts = kernels.parts(model_for_trees(TEXT_CLASSES, example) if given else KERNEL, parser)
        own = Texts.of_rows(rows, parser, collapsed=True)
        others = Texts.of_rows(columns, parser, collapsed=True) if against else None
        TEXT_CLASSES.check_texts(own.strings + (others.strings if others else []))

        def bands_of(part: Part) -> Iterator[np.ndarray]:
            with located(against):
                theirs = others.trees(part.form) if others else None
            with located(data):
                trees = own.trees(part.form)
                if theirs:
                    check_roots(trees, root_kinds(theirs), f"{against} has")
            check_space(part, theirs or trees)
            return _bands(part.kernel._fitted(theirs or trees), trees, theirs)

        bands = (reduce(iadd, terms) for terms in zip(*map(bands_of, parts), strict=True))
        if to == "npy":
            _write_npy(file, bands, shape)
        else:
            labels, known = ([str(row.gold) for row in part] for part in (rows, columns))
            both = [*dict.fromkeys(known), *sorted(set(labels) - set(known))]
            usual = {} if layout.exact_labels else spellings(both)
            numbers = _libsvm_labels([usual.get(label, label) for label in labels], known)
            _write_libsvm(file, bands, numbers)


@step("Reading")
def read_texts(path: Path, layout: Layout, labelled: bool | None) -> tuple[Table, list[Row]]:
    """Read a file that has one text in each row."""
    source = Data.read(path, layout, labelled=labelled)
    if source.shape.pairs:
        raise InputError(f"{path} holds pairs; name one column of texts with --text")
    return source.table, source.rows(entities=False)


def _state_size(shape: tuple[int, int], cell_bytes: int, out: Path | None) -> None:
    """Say how large the matrix will be, and refuse one that the disk cannot hold."""
    size = shape[0] * shape[1] * cell_bytes
    needs = f"The matrix of {shape[0]:,} x {shape[1]:,} takes about {max(size / 1e6, 1):,.0f} MB"
    if out and size > (free := shutil.disk_usage(out.resolve().parent).free):
        raise InputError(f"{needs}, and {free / 1e6:,.0f} MB is free")
    log.info("%s", needs)


@step("Comparing")
def _bands(kernel: Kernel, rows: Forest, columns: Forest | None) -> Iterator[np.ndarray]:
    """Compute the matrix in bands of rows.

    A Gram matrix that fits in memory is one band: half the work, and exactly symmetric.
    """
    if columns is None and len(rows) ** 2 <= HELD_CELLS:
        return iter([kernel(rows)])
    columns = columns or rows
    height = max(HELD_CELLS // 4 // len(columns), 1)
    return map(step("Comparing")(kernel.against(columns)), batches(rows, "Comparing", height))


def _write_npy(file: IO[bytes], bands: Iterable[np.ndarray], shape: tuple[int, int]) -> None:
    write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
    file.writelines(np.ascontiguousarray(band, "<f8").data for band in bands)


def _write_libsvm(file: IO[bytes], bands: Iterable[np.ndarray], labels: Sequence[str]) -> None:
    """Write LIBSVM's precomputed format: `label 0:serial 1:value ...`, zeros included."""
    template = ""
    rows = progress(chain.from_iterable(bands), "Writing", len(labels), unit=" rows")
    for serial, (label, row) in enumerate(zip(labels, rows, strict=True), 1):
        template = template or "".join(f" {column + 1}:%.9g" for column in range(len(row)))
        file.write(f"{label} 0:{serial}{template % tuple(row.tolist())}\n".encode())


def _libsvm_labels(labels: Sequence[str], training: Sequence[str]) -> list[str]:
    """Number the classes as in `training`, where whole numbers stay. An empty label gets 0."""
    known = sorted(set(filter(None, training)), key=_alphabetical)
    whole = all(re.fullmatch(r"[+-]?[0-9]+", label) for label in known)
    numbers = {label: int(label) if whole else n for n, label in enumerate(known, 1)}
    for label in sorted(set(filter(None, labels)) - set(known), key=_alphabetical):
        stays = whole and re.fullmatch(r"[+-]?[0-9]+", label)
        numbers[label] = int(label) if stays else max([0, *numbers.values()]) + 1
    if renamed := [f"{n} = {label!r}" for label, n in numbers.items() if str(n) != label]:
        log.info("Classes: %s", ", ".join(renamed))
    return [str(numbers.get(label, 0)) for label in labels]


def _alphabetical(label: str) -> tuple[str, str]:
    return label.casefold(), label
