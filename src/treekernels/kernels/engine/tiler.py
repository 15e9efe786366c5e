"""Computing a kernel matrix in tiles, each of which compares two blocks of consecutive trees.

Blocks depend on the trees alone and a shard is a set of whole tiles, so neither the number of
threads nor the number of shards changes a value. Trees are streamed, and a block is held only
while it is needed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from treekernels.kernels.engine.matrices import Store, Tile
from treekernels.kernels.engine.subtrees import preorder_positions
from treekernels.kernels.engine.threads import TileJob, one_blas_thread, run_jobs
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.threads import cut, usable_threads

BLOCK_NODES = 8192  # bounds a tile's memory however long the sentences are
CONTEXTUAL_NODES = 2048  # no two words share a label, so a tile has a cell for nearly every pair
PAIRED_NODES = 4096  # of both sides: more would waste cells, and fewer would waste calls


def _size(tree: Tree) -> int:
    return max(tree.size, 8)  # or tiny trees would make tiles of millions of pairs


class PlacedBlock(NamedTuple):
    """An encoded block of trees, with its place in the matrix and its normalisation."""

    span: slice  # of the rows or the columns
    block: Any  # from the engine's `encode`; it has `subtrees`
    scales: np.ndarray  # 1 / sqrt(K(x, x)), 0 where that norm is 0, or 1 if nothing is normalised


class Tiler:
    """Computes a kernel with an engine, which can `encode` trees and `compare` two blocks."""

    def __init__(
        self,
        encode: Callable[[Sequence[Tree]], Any],
        compare: Callable[..., tuple[np.ndarray, bool]],
        normalize: bool,
        n_jobs: int | None,
        contextual: bool = False,
    ) -> None:
        self._encode, self._compare, self._normalize = encode, compare, normalize
        self._threads = usable_threads(n_jobs)
        self._block_nodes = CONTEXTUAL_NODES if contextual else BLOCK_NODES

    def remembering(self, blocks: dict[Any, Any]) -> "Tiler":
        """Cache `blocks` for kernels that differ only in decays. The trees must stay alive."""
        encode = self._encode

        def cached(trees: Sequence[Tree]) -> Any:
            if (key := tuple(map(id, trees))) not in blocks:
                blocks[key] = encode(trees)
            return blocks[key]

        self._encode = cached
        return self

    def parts(self, trees: Iterable[Tree]) -> list[PlacedBlock]:
        """Encode trees once, as the columns of later calls to `between`."""
        with one_blas_thread():
            return [self._part(*batch) for batch in cut(trees, _size, self._block_nodes)]

    def between(
        self,
        x: Iterable[Tree],
        columns: Sequence[PlacedBlock],
        store: Store,
        shard: int = 0,
        shards: int = 1,
    ) -> None:
        """Store one shard of K(x, columns). Blocks of rows go to the shards in turn."""

        def jobs() -> Iterator[TileJob]:
            for index, batch in enumerate(cut(x, _size, self._block_nodes)):
                if index % shards == shard:
                    rows = self._part(*batch)
                    size = len(rows.block.subtrees.at_node) / self._block_nodes
                    for part in columns:
                        yield TileJob(partial(self._tile, rows, part, store), size)

        run_jobs(jobs(), self._threads)

    def upper(self, x: Iterable[Tree], store: Store, shard: int = 0, shards: int = 1) -> None:
        """Store one shard of the Gram matrix's tiles on and above the diagonal."""

        def jobs() -> Iterator[TileJob]:
            held: list[PlacedBlock] = []
            for index, batch in enumerate(cut(x, _size, self._block_nodes)):
                part, square = self._with_norms(self._encoded(*batch))
                yield from (TileJob(partial(self._tile, rows, part, store)) for rows in held)
                if index % shards == shard:
                    held.append(part)
                    yield TileJob(partial(self._diagonal_tile, part, square, store))

        run_jobs(jobs(), self._threads)

    def paired(self, x: Sequence[Tree], y: Sequence[Tree]) -> np.ndarray:
        """K(x[i], y[i]) for each i, from the diagonals of small tiles."""
        values = np.empty(len(x))

        def compare(a: PlacedBlock, b: PlacedBlock) -> None:
            values[a.span] = self._values(a, b).diagonal()

        def jobs() -> Iterator[TileJob]:
            for span, _ in cut(zip(x, y, strict=True), lambda p: sum(map(_size, p)), PAIRED_NODES):
                a = self._part(span, x[span])
                yield TileJob(partial(compare, a, a if y is x else self._part(span, y[span])))

        run_jobs(jobs(), self._threads)
        return values

    def by_node(self, tree: Tree, others: Iterable[Tree]) -> np.ndarray:
        """K(tree, other) split among `tree.nodes()`, by letting each node count as a tree."""
        [whole] = self.parts([tree])
        subtrees = whole.block.subtrees
        split = subtrees._replace(
            node_start=np.arange(tree.size + 1, dtype=subtrees.node_start.dtype),
            at_node=subtrees.at_node[preorder_positions(tree)],
        )
        nodes = PlacedBlock(
            whole.span, whole.block._replace(subtrees=split), whole.scales.repeat(tree.size)
        )
        with one_blas_thread():
            columns = [self._values(nodes, part) for part in self.parts(others)]
        return np.hstack([np.empty((tree.size, 0)), *columns])

    def _part(self, span: slice, trees: Sequence[Tree]) -> PlacedBlock:
        part = self._encoded(span, trees)
        return self._with_norms(part)[0] if self._normalize else part

    def _encoded(self, span: slice, trees: Sequence[Tree]) -> PlacedBlock:
        return PlacedBlock(span, self._encode(trees), np.ones(len(trees)))

    def _with_norms(self, part: PlacedBlock) -> tuple[PlacedBlock, np.ndarray]:
        """Give a part its scales. Also return its unnormalised Gram matrix, their source."""
        square = self._values(part, part)
        if self._normalize:
            norms = np.sqrt(square.diagonal())
            part = part._replace(scales=1 / np.where(norms, norms, np.inf))
        return part, square

    def _tile(self, rows: PlacedBlock, columns: PlacedBlock, store: Store) -> None:
        store(Tile(rows.span, columns.span, self._values(rows, columns)))

    def _diagonal_tile(self, part: PlacedBlock, square: np.ndarray, store: Store) -> None:
        """Store a part's Gram matrix, exactly symmetric and, if normalised, with exact ones."""
        values = square * part.scales[:, None] * part.scales
        values = np.where(np.tri(len(values), dtype=bool), values.T, values)
        if self._normalize:
            np.fill_diagonal(values, part.scales > 0)
        store(Tile(part.span, part.span, values))

    def _values(self, a: PlacedBlock, b: PlacedBlock) -> np.ndarray:
        values, finite = self._compare(a.block, b.block, a.scales, b.scales)
        if not finite:
            i, j = np.argwhere(~np.isfinite(values))[0]
            raise InputError(
                f"the kernel of trees {a.span.start + i} and {b.span.start + j} (from 0) is too "
                "large for a 64-bit float; lower lam or mu"
            )
        return values
