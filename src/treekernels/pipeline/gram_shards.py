"""Shards of a matrix on disk. Neither a shard nor a large matrix is ever held in memory."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from threading import Lock
from typing import Any

import numpy as np

from treekernels.kernels.algebra import Comparison, Kernel
from treekernels.kernels.engine.tiled import TiledKernel
from treekernels.kernels.vector_kernel import VectorKernel
from treekernels.pipeline.value_files import write_values
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath, scratch_beside
from treekernels.utils.progress import progress
from treekernels.utils.store import Format, read_slice

SHARD = Format("Gram shard", 3)  # shards are temporary, so no older one is read
BAND_TREES = 512
MOST_HELD = 7000  # trees, whose matrix takes 0.2 GB

Tile = tuple[slice, slice, np.ndarray]  # its rows, its columns and its values


def write_shard(
    path: StrPath,
    kernel: Kernel,
    trees: Sequence[Tree],
    shard: int,
    shards: int,
    landmarks: list[int] | None = None,
) -> None:
    """Compute and store one shard's share of a Gram matrix's tiles.

    They cover the lower triangle, or the columns of the sorted `landmarks`. For a kernel that gives
    vectors, they are bands of those.
    """
    size, lock = len(trees), Lock()
    width = kernel._dim if isinstance(kernel, VectorKernel) else landmarks and len(landmarks)
    bounds: list[tuple[int, ...]] = []
    with SHARD.writing(path) as stored, stored.appending("values", np.float32) as append:

        def store(rows: slice, columns: slice, values: np.ndarray) -> None:
            with lock:
                append(values)
                bounds.append((rows.start, rows.stop, columns.start, columns.stop))

        if not isinstance(kernel, TiledKernel):
            for tile in _in_bands(kernel, trees, landmarks, slice(shard, None, shards)):
                store(*tile)
        elif landmarks is None:
            kernel._tiler().triangle(kernel._forest(trees), store, shard, shards)
        else:
            tiler, forest = kernel._tiler(), kernel._forest(trees)
            tiler.between(forest, tiler.blocks(forest.take(landmarks)), store, shard, shards)
        stored.add(bounds=np.array(bounds, np.int64))
        stored.info.update(trees=size, width=width, landmarks=landmarks, shard=shard, shards=shards)


def _in_bands(
    kernel: Kernel, trees: Sequence[Tree], landmarks: list[int] | None, own: slice
) -> Iterator[Tile]:
    """Yield a shard's tiles for a kernel that is not the engine's. `own` selects its bands."""
    size = len(trees)
    bands = [slice(top, min(top + BAND_TREES, size)) for top in range(0, size, BAND_TREES)]

    def tiles(compute: Comparison, rows: list[slice], left: int = 0) -> Iterator[Tile]:
        for band in progress(rows, "Kernel", unit=" bands"):
            if not abs(values := compute(trees[band])).max() <= np.finfo(np.float32).max:
                raise InputError("the kernel's values are too large to learn from; normalise it")
            yield band, slice(left, left + values.shape[1]), values

    if isinstance(kernel, VectorKernel):
        yield from tiles(kernel.vectors, bands[own])
    elif landmarks:
        yield from tiles(kernel.against([trees[at] for at in landmarks]), bands[own])
    else:
        for at, columns in list(enumerate(bands))[own]:
            yield from tiles(kernel.against(trees[columns]), bands[at:], columns.start)


def write_matrix(
    path: StrPath,
    kernel: Kernel,
    trees: Sequence[Tree],
    landmarks: list[int] | None = None,
) -> None:
    """Compute and store a whole matrix. Only a small square one is held, and needs no shard."""
    if isinstance(kernel, TiledKernel) and landmarks is None and len(trees) <= MOST_HELD:
        write_values(path, iter([kernel._gram(trees)]))
        return
    with scratch_beside(path) as scratch:
        write_shard(shard := scratch / "shard", kernel, trees, 0, 1, landmarks)
        merge([shard], path)


def merge(paths: Sequence[StrPath], target: StrPath) -> None:
    """Write the whole matrix from all its shards in order."""
    loaded = SHARD.load_shards(paths)
    first = loaded[0][0]
    height, landmarks = first["trees"], first["landmarks"]
    width = first["width"] or height
    pieces = _by_rows(paths, [arrays["bounds"] for _, arrays in loaded], not first["width"])
    gaps = InputError(f"{paths[0]} and the shards after it leave gaps; delete them and run again")
    if sum(bottom - top for top, bottom in pieces) != height:
        raise gaps

    def bands() -> Iterator[np.ndarray]:
        for top, bottom in progress(sorted(pieces), "Merging", unit=" bands"):
            band = np.full((bottom - top, width), np.nan, np.float32)
            for path, start, left, right, mirrored in pieces[top, bottom]:
                values = read_slice(path, "values", start, start + len(band) * (right - left))
                band[:, left:right] = values.reshape(len(band), -1, order="F" if mirrored else "C")
            if np.isnan(band[0]).any():
                raise gaps
            yield band

    write_values(target, bands(), landmarks)


def _by_rows(
    paths: Sequence[StrPath], bounds: Sequence[np.ndarray], symmetric: bool
) -> dict[tuple[int, int], list[tuple[Any, ...]]]:
    """For each band of rows, its tiles: (shard, first value, left, right, whether mirrored)."""
    pieces = defaultdict(list)
    for path, tiles in zip(paths, bounds, strict=True):
        start = 0
        for top, bottom, left, right in tiles.tolist():
            pieces[top, bottom].append((path, start, left, right, False))
            if symmetric and top != left:
                pieces[left, right].append((path, start, top, bottom, True))
            start += (bottom - top) * (right - left)
    return pieces
