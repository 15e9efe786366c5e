"""Cutting a matrix into tiles, and computing them in threads.

Blocks are cut by the trees alone and a shard is a set of whole tiles, so neither the number of
threads nor the number of shards changes a value.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

import numpy as np
import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, so that it can be limited)
from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from treekernels.errors import InputError
from treekernels.kernels import engine
from treekernels.kernels.blocks import Block, Encoder, cut
from treekernels.kernels.matrices import Tile
from treekernels.kernels.similarity import Node
from treekernels.runtime import usable_threads
from treekernels.trees.tree import Tree

BLOCK_NODES = 8192  # bounds a tile's memory however long the sentences are
PAIRED_NODES = 512  # a few pairs a tile, to spread the cost of making blocks

_thread_pools = cache(ThreadpoolController)


class Tiler:
    """Computes unnormalised kernel values under one similarity and one set of decays."""

    def __init__(
        self, similarity: Callable[[str, str], Node], decay: engine.Decay, n_jobs: int | None
    ) -> None:
        self._encode = Encoder(similarity)
        self._decay = decay
        self._threads = usable_threads(n_jobs)

    def between(self, x: Sequence[Tree], y: Sequence[Tree]) -> Iterator[Tile]:
        columns = self._blocks(y)
        return self._compute((*row, *column) for row in self._blocks(x) for column in columns)

    def upper(self, x: Sequence[Tree], shard: int = 0, shards: int = 1) -> Iterator[Tile]:
        """One shard of the tiles on and above the diagonal. Tiles are dealt out in turn."""
        blocks = self._blocks(x)
        pairs = [(*row, *column) for i, row in enumerate(blocks) for column in blocks[i:]]
        return self._compute(pairs[shard::shards])

    def paired(self, x: Sequence[Tree], y: Sequence[Tree]) -> np.ndarray:
        def pairs() -> Iterator[tuple[slice, Block, slice, Block]]:
            for run in cut((a.size + b.size for a, b in zip(x, y, strict=True)), PAIRED_NODES):
                block = self._encode(x[run])
                yield run, block, run, block if y is x else self._encode(y[run])

        values = np.empty(len(x))
        for tile in self._compute(pairs()):
            values[tile.rows] = tile.values.diagonal()
        return values

    def _blocks(self, trees: Sequence[Tree]) -> list[tuple[slice, Block]]:
        runs = cut((tree.size for tree in trees), BLOCK_NODES)
        return [(run, self._encode(trees[run])) for run in runs]

    def _compute(self, pairs: Iterable[tuple[slice, Block, slice, Block]]) -> Iterator[Tile]:
        parallel = Parallel(self._threads, backend="threading", return_as="generator")
        with _thread_pools().limit(limits=1, user_api="blas"):
            yield from parallel(delayed(self._tile)(*pair) for pair in pairs)

    def _tile(self, rows: slice, a: Block, columns: slice, b: Block) -> Tile:
        values = engine.tile(a, b, self._decay)
        if not np.isfinite(values).all():
            i, j = np.argwhere(~np.isfinite(values))[0]
            raise InputError(
                f"the kernel of trees {rows.start + i} and {columns.start + j} (from 0) is too "
                "large for a 64-bit float; lower lam or mu"
            )
        return Tile(rows, columns, values)
