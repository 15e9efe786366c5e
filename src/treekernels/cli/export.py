"""A kernel matrix for other programs, written a band of rows at a time."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import IO

import numpy as np
from numpy.lib.format import write_array_header_1_0

from treekernels.kernels.algebra import Kernel
from treekernels.trees.tree import Tree
from treekernels.utils.threads import batches

log = logging.getLogger(__name__)

HELD_CELLS = 64_000_000  # half a gigabyte
CELL_BYTES = {"npy": 8, "libsvm": 17}


def bands(kernel: Kernel, rows: list[Tree], columns: list[Tree] | None) -> Iterator[np.ndarray]:
    """A Gram matrix that may be held is one band: half the work, and exactly symmetric."""
    if columns is None and len(rows) ** 2 <= HELD_CELLS:
        return iter([kernel(rows)])
    columns = columns or rows
    height = max(HELD_CELLS // 4 // len(columns), 1)
    return map(kernel.against(columns), batches(rows, "Comparing", height))


def write_npy(file: IO[bytes], bands: Iterable[np.ndarray], shape: tuple[int, int]) -> None:
    write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
    file.writelines(np.ascontiguousarray(band, "<f8").data for band in bands)


def write_libsvm(file: IO[bytes], bands: Iterable[np.ndarray], labels: Sequence[str]) -> None:
    """The precomputed format: `label 0:serial 1:value 2:value ...`, zeros included."""
    template = ""
    for serial, (label, row) in enumerate(zip(labels, chain.from_iterable(bands), strict=True), 1):
        template = template or "".join(f" {column + 1}:%.9g" for column in range(len(row)))
        file.write(f"{label} 0:{serial}{template % tuple(row.tolist())}\n".encode())


def libsvm_labels(labels: Sequence[str], training: Sequence[str]) -> list[str]:
    """Classes are numbered as in `training`, whose whole numbers stay. No label is 0."""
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
