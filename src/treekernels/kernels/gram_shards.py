"""Shards of a Gram matrix on disk."""

from collections.abc import Iterator, Sequence

import numpy as np

from treekernels.errors import InputError
from treekernels.files import StrPath
from treekernels.kernels.matrices import Tile, assemble_symmetric, normalised_symmetric
from treekernels.kernels.partial_tree import PTK
from treekernels.runtime import progress
from treekernels.store import Format
from treekernels.trees.tree import Tree

SHARD = Format("Gram shard", 1)


def write_shard(path: StrPath, kernel: PTK, trees: Sequence[Tree], shard: int, shards: int) -> None:
    """Values stay unnormalised until the merge, which has the diagonal."""
    tiles = list(progress(kernel._tiler().upper(trees, shard, shards), "Kernel", unit=" tiles"))
    bounds = [(t.rows.start, t.rows.stop, t.columns.start, t.columns.stop) for t in tiles]
    SHARD.save(
        path,
        {"trees": len(trees), "shard": shard, "shards": shards, "normalize": kernel.normalize},
        bounds=np.array(bounds, np.int64),
        values=np.concatenate([np.empty(0), *(tile.values.ravel() for tile in tiles)]),
    )


def merge(paths: Sequence[StrPath]) -> np.ndarray:
    """The matrix that `kernel(trees)` gives, from all its shards in order."""
    loaded = SHARD.load_shards(paths)
    first = loaded[0][0]
    for index, (info, _) in enumerate(loaded):
        if info != first | {"shard": index}:
            raise InputError(f"{paths[index]} is a shard of another matrix than {paths[0]}")
    tiles = (tile for _, arrays in loaded for tile in _tiles(**arrays))
    matrix = assemble_symmetric(tiles, first["trees"])
    if np.isnan(matrix).any():
        raise InputError(
            f"{paths[0]} and the shards after it leave gaps; delete them and run again"
        )
    return normalised_symmetric(matrix) if first["normalize"] else matrix


def _tiles(bounds: np.ndarray, values: np.ndarray) -> Iterator[Tile]:
    for top, bottom, left, right in bounds.tolist():
        tile, values = np.split(values, [(bottom - top) * (right - left)])
        yield Tile(slice(top, bottom), slice(left, right), tile.reshape(bottom - top, -1))
