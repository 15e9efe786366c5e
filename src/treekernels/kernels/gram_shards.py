"""Shards of a matrix on disk. Neither a shard nor the matrix is ever held in memory."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from threading import Lock
from typing import Any

import numpy as np

from treekernels.errors import InputError
from treekernels.files import StrPath
from treekernels.kernels.matrices import Tile
from treekernels.kernels.partial_tree import PTK
from treekernels.kernels.values import write_matrix
from treekernels.runtime import progress
from treekernels.store import Format, read_slice
from treekernels.trees.tree_file import count_trees, stream_trees

SHARD = Format("Gram shard", 2)  # shards are temporary, so no older one is read


def write_shard(
    path: StrPath,
    kernel: PTK,
    trees: StrPath,
    shard: int,
    shards: int,
    landmarks: list[int] | None = None,
) -> None:
    """Tiles of the stored trees' upper triangle or, with sorted `landmarks`, of their columns."""
    size, tiler, lock = count_trees(trees), kernel._tiler(), Lock()
    pairs = size * (size + 1) // 2 if landmarks is None else size * len(landmarks)
    bounds: list[tuple[int, ...]] = []
    with (
        SHARD.writing(path) as stored,
        stored.appending("values", np.float32) as append,
        progress(None, "Kernel", total=pairs // shards, unit=" pairs", unit_scale=True) as bar,
    ):

        def store(tile: Tile) -> None:
            rows, columns, values = tile.rows, tile.columns, tile.values.astype(np.float32)
            with lock:
                append(values)
                bounds.append((rows.start, rows.stop, columns.start, columns.stop))
                bar.update(min(values.size, bar.total - bar.n))

        if landmarks is None:
            tiler.upper(stream_trees(trees), store, shard, shards)
        else:
            columns = tiler.parts(stream_trees(trees, only=set(landmarks)))
            tiler.between(stream_trees(trees), columns, store, shard, shards)
        stored.add(bounds=np.array(bounds, np.int64))
        stored.info.update(trees=size, landmarks=landmarks, shard=shard, shards=shards)


def merge(paths: Sequence[StrPath], target: StrPath) -> None:
    """Write the whole matrix from all its shards in order."""
    loaded = SHARD.load_shards(paths)
    first = loaded[0][0]
    for index, (info, _) in enumerate(loaded):
        if info != first | {"shard": index}:
            raise InputError(f"{paths[index]} is a shard of another matrix than {paths[0]}")
    height, landmarks = first["trees"], first["landmarks"]
    width = height if landmarks is None else len(landmarks)
    pieces = _by_rows(paths, [arrays["bounds"] for _, arrays in loaded], landmarks is None)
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

    write_matrix(target, bands(), width, landmarks)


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
