"""Computing a kernel matrix in tiles, each of a panel of rows and a block of columns.

Both are runs of adjacent trees, and a panel is several blocks. They depend on the trees alone and
a shard is a set of whole tiles, so neither the number of threads nor the number of shards changes
a value. Trees are streamed, and a panel is held only while it is needed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from operator import length_hint
from typing import Any, NamedTuple, TypeVar

import numpy as np

from treekernels.kernels.engine.blocks import Columns, Rows, as_columns, as_rows
from treekernels.kernels.engine.delta import Decay, Walk
from treekernels.kernels.engine.forest import Forest
from treekernels.kernels.engine.nodes import preorder_positions
from treekernels.kernels.engine.sigma import Sigma, cosines_between
from treekernels.kernels.engine.threads import Once, TileJob, run_jobs
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.progress import progress
from treekernels.utils.threads import cut, one_blas_thread, usable_threads

T = TypeVar("T")
COSINE_BYTES = 750_000_000  # enough for all pairs of words of 2,000 questions, in context

Cuts = list[tuple[slice, list[Tree]]]  # adjacent blocks: each one's rows, and its trees

# Takes a tile's rows, columns and values. It is called from several threads, in no fixed order.
Store = Callable[[slice, slice, np.ndarray], None]


class Uncached:
    """Takes each step from trees to cosines anew."""

    def take(self, step: Callable[..., T], *arguments: Any) -> T:
        return step(*arguments)

    def encode(self, encode: Callable[[Sequence[Tree]], T], trees: Sequence[Tree]) -> T:
        return encode(trees)

    def cosines(self, a: Rows, b: Columns, first_tree: int) -> Sigma:
        """A tile's cosines, in an array that the caller may overwrite."""
        return cosines_between(a, b, first_tree)


class Memo(Uncached):
    """Keeps each step's result, for kernels that differ only in their `Decay`.

    The keys are the ids of its arguments, so the trees must stay alive.
    """

    def __init__(self) -> None:
        self._results: dict[Any, Any] = {}
        self._cosines: dict[Any, Sigma] = {}
        self._room = COSINE_BYTES  # cosines that do not fit are taken anew

    def take(self, step: Callable[..., T], *arguments: Any) -> T:
        return self._once((step, *map(_key, arguments)), lambda: step(*arguments))

    def encode(self, encode: Callable[[Sequence[Tree]], T], trees: Sequence[Tree]) -> T:
        return self._once(tuple(map(id, trees)), lambda: encode(trees))

    def cosines(self, a: Rows, b: Columns, first_tree: int) -> Sigma:
        if (key := (id(a), id(b), first_tree)) not in self._cosines:
            if (found := cosines_between(a, b, first_tree)).values.nbytes > self._room:
                return found
            self._cosines[key], self._room = found, self._room - found.values.nbytes
        return self._cosines[key]._replace(values=self._cosines[key].values.copy())

    def _once(self, key: Any, make: Callable[[], T]) -> T:
        # Of two threads' results one is kept, so that its id stays the key of later steps.
        return self._results[key] if key in self._results else self._results.setdefault(key, make())


def _key(argument: Any) -> Any:
    if isinstance(argument, slice):
        return argument.start, argument.stop
    return argument if isinstance(argument, int) else id(argument)


class Sizes(NamedTuple):
    """Limits on a block and a panel, which bound a tile's memory however long the texts are."""

    block_nodes: int
    panel_blocks: int


SIZES = Sizes(8192, 20)  # a tall panel takes each of its words' cosines once for many trees
CONTEXTUAL_SIZES = Sizes(2048, 4)  # no two words share a label, so there is nothing to gain
SIGMA_CELLS = 2**22  # values of σ in a tile, roughly; where most labels differ, panels are lower


def _size(tree: Tree) -> int:
    return max(tree.size, 16)  # or tiny trees would make tiles of many millions of pairs


class Block(NamedTuple):
    """Some columns of a matrix. Each part is made by the first thread that needs it."""

    span: slice
    columns: Callable[[], Columns]
    scales: Callable[[], np.ndarray]  # 1 / sqrt(K(x, x)), 0 where that is 0, or 1 if not normalised


class Panel(NamedTuple):
    """Some rows of a matrix, and the same trees as blocks of columns."""

    span: slice
    rows: Callable[[], Rows]
    blocks: list[Block]
    nodes: int


class Tiler:
    """Cuts trees into tiles, and has one kernel computed on them in threads."""

    def __init__(
        self,
        encode: Callable[[Sequence[Tree]], Forest],
        decay: Decay,
        normalize: bool,
        n_jobs: int | None,
        contextual: bool = False,
    ) -> None:
        self._encode, self._decay, self._normalize = encode, decay, normalize
        self._n_jobs = n_jobs
        self._sizes = CONTEXTUAL_SIZES if contextual else SIZES
        self._steps = Uncached()

    @property
    def _threads(self) -> int:
        return usable_threads(self._n_jobs)  # at each call: a model keeps this, and limits change

    def with_cache(self, cache: dict[Any, Any] | None) -> "Tiler":
        """Reuse the prepared trees and cosines of kernels that differ only in their `Decay`."""
        if cache is not None:
            self._steps = cache.setdefault(Memo, Memo())
        return self

    def gram(self, trees: Sequence[Tree], dtype: type) -> np.ndarray:
        """Compute the Gram matrix in memory, from its lower triangle."""
        values: np.ndarray = np.empty((len(trees), len(trees)), dtype)
        with _filling(values, mirrored=True) as store:
            self.triangle(trees, store)
        return values

    def matrix(self, x: Sequence[Tree], columns: Sequence[Block]) -> np.ndarray:
        """Compute K(x, columns) in memory."""
        values = np.empty((len(x), columns[-1].span.stop if columns else 0))
        with _filling(values) as store:
            self.between(x, columns, store)
        return values

    def blocks(self, trees: Iterable[Tree]) -> list[Block]:
        """Encode trees once, as the columns of later calls to `between`."""
        blocks: list[Block] = []

        def jobs() -> Iterator[TileJob]:
            for panel in self._panels(self._cut(trees)):
                blocks.extend(panel.blocks)
                for block in panel.blocks:
                    yield from (TileJob(block.columns, 1 / 8), TileJob(block.scales))
                    bar.update(block.span.stop - block.span.start)

        with progress(None, "Preparing", length_hint(trees) or None, unit=" trees") as bar:
            run_jobs(jobs(), self._threads)
        return blocks

    def between(
        self,
        x: Iterable[Tree],
        columns: Sequence[Block],
        store: Store,
        shard: int = 0,
        shards: int = 1,
    ) -> None:
        """Store one shard of K(x, columns). Panels go to the shards in turn."""

        def jobs() -> Iterator[TileJob]:
            for panel in self._panels(islice(self._cut(x), shard, None, shards)):
                yield from self._jobs(panel, columns, store, False)

        run_jobs(jobs(), self._threads)

    def triangle(self, x: Iterable[Tree], store: Store, shard: int = 0, shards: int = 1) -> None:
        """Store one shard of the Gram matrix on and below the diagonal.

        Blocks go to the shards back and forth, since each has fewer rows than the one before.
        """

        def jobs() -> Iterator[TileJob]:
            held: list[Block] = []
            turns = cycle([*range(shards), *reversed(range(shards))])
            for panel in self._panels(self._cut(x)):
                held += [block for block in panel.blocks if next(turns) == shard]
                yield from self._jobs(panel, held, store, True)

        run_jobs(jobs(), self._threads)

    def paired(self, x: Sequence[Tree], y: Sequence[Tree]) -> np.ndarray:
        """Compute K(x[i], y[i]) for each i."""

        def compare(span: slice, a: Forest, b: Forest) -> np.ndarray:
            rows, columns = self._steps.take(as_rows, a), self._steps.take(as_columns, b)
            values = self._along(rows, columns, span)
            if self._normalize:
                values *= _scales(self._along(rows, self._steps.take(as_columns, a), span))
                values *= _scales(self._along(self._steps.take(as_rows, b), columns, span))
            return values

        return self._side_by_side(compare, x, y)

    def squares(self, x: Sequence[Tree]) -> np.ndarray:
        """Compute K(x[i], x[i]) for each i, not normalised."""
        return self._side_by_side(self._squares, x)

    def _side_by_side(
        self, compare: Callable[..., np.ndarray], *sides: Sequence[Tree]
    ) -> np.ndarray:
        """Compute one value for each index of equally long lists of trees.

        `compare` gets a span of indices, and each list's trees there as a forest that is `apart`.
        """
        values, (block_nodes, panel_blocks) = np.empty(len(sides[0])), self._sizes

        def compute(forest: Forest, span: slice, places: list[slice]) -> None:
            values[span] = compare(
                span, *(self._steps.take(Forest.part, forest, p, True) for p in places)
            )
            bar.update(span.stop - span.start)

        def jobs() -> Iterator[TileJob]:
            rows = cut(zip(*sides, strict=True), lambda row: max(map(_size, row)), block_nodes)
            for _, spans in cut((span for span, _ in rows), lambda _: 2, panel_blocks):
                top, bottom = spans[0].start, spans[-1].stop
                trees = [tree for side in sides for tree in side[top:bottom]]
                forest = self._steps.encode(self._encode, trees)
                for span in spans:
                    shifts = (at * (bottom - top) - top for at in range(len(sides)))
                    yield TileJob(
                        partial(compute, forest, span, [_shifted(span, s) for s in shifts])
                    )

        with progress(None, "Comparing", len(values), unit=" pairs") as bar:
            run_jobs(jobs(), self._threads)
        return values

    def by_node(self, tree: Tree, others: Sequence[Block]) -> np.ndarray:
        """Split K(tree, other) among `tree.nodes()`, by letting each node count as a tree."""
        with one_blas_thread():
            [panel] = self._panels(self._cut([tree]))
            rows, scales = panel.rows(), panel.blocks[0].scales().repeat(tree.size)
            rows = rows._replace(program=rows.program._replace(node_start=np.arange(tree.size + 1)))
            columns = []
            for block in others:
                band = self._walk(rows, block.columns()).band(scales, block.scales())
                _finite(band.sum(axis=0, keepdims=True), panel.span, block.span)
                columns.append(band)
        return np.hstack([np.empty((tree.size, 0)), *columns])[preorder_positions(tree)]

    def _cut(self, trees: Iterable[Tree]) -> Iterator[Cuts]:
        """Cut trees into blocks, and yield the runs of blocks that are encoded together."""
        blocks = cut(trees, _size, self._sizes.block_nodes)
        return (cuts for _, cuts in cut(blocks, lambda _: 1, self._sizes.panel_blocks))

    def _panels(self, runs: Iterable[Cuts]) -> Iterator[Panel]:
        for cuts in runs:
            forest = self._steps.encode(self._encode, [tree for _, run in cuts for tree in run])
            spans = [span for span, _ in cuts]
            panels = -(-forest.comparable_pairs() // (len(spans) * SIGMA_CELLS))
            height = -(-len(spans) // panels)
            for first in range(0, len(spans), height):
                yield self._panel(forest, spans[0].start, spans[first : first + height])

    def _panel(self, forest: Forest, top: int, spans: list[slice]) -> Panel:
        """Make a panel of some blocks of a forest, whose first tree is in the row `top`."""

        take = self._steps.take

        def part(span: slice, apart: bool = False) -> Forest:
            return take(Forest.part, forest, _shifted(span, -top), apart)

        def rows(span: slice) -> Rows:
            return take(as_rows, part(span))

        def columns(span: slice) -> Columns:
            return take(as_columns, take(Forest.with_own_vectors, part(span)))

        def scales(span: slice) -> np.ndarray:
            if not self._normalize:
                return np.ones(span.stop - span.start)
            return _scales(self._squares(span, part(span, apart=True)))

        blocks = [Block(span, Once(columns, span), Once(scales, span)) for span in spans]
        span = slice(spans[0].start, spans[-1].stop)
        return Panel(span, Once(rows, span), blocks, forest.size[_shifted(span, -top)].sum())

    def _jobs(
        self, panel: Panel, columns: Sequence[Block], store: Store, triangle: bool
    ) -> Iterator[TileJob]:
        """Yield the jobs for a panel's tiles; with `triangle`, only on and below the diagonal."""
        size = panel.nodes / self._sizes.block_nodes
        if columns:  # what all tiles need, so that the threads share it
            yield TileJob(panel.rows, size / 8)
            yield from (TileJob(block.scales, size / len(panel.blocks)) for block in panel.blocks)
        for block in columns:
            below = [b for b in panel.blocks if not triangle or b.span.start >= block.span.start]
            tile = partial(self._tile, panel, below, block, store)
            yield TileJob(tile, size * len(below) / len(panel.blocks))

    def _tile(self, panel: Panel, below: list[Block], block: Block, store: Store) -> None:
        first_tree = below[0].span.start - panel.span.start
        walk = self._walk(panel.rows(), block.columns(), first_tree)
        for each in reversed(below):
            band = _finite(walk.band(each.scales(), block.scales()), each.span, block.span)
            if each is block:  # exactly symmetric and, if normalised, with exact ones
                band = np.where(np.tri(len(band), dtype=bool), band, band.T)
                if self._normalize:
                    np.fill_diagonal(band, block.scales() > 0)
            store(each.span, block.span, band)

    def _walk(self, rows: Rows, columns: Columns, first_tree: int = 0) -> Walk:
        return Walk(self._decay, rows, columns, self._steps.cosines(rows, columns, first_tree))

    def _squares(self, span: slice, apart: Forest) -> np.ndarray:
        return self._along(
            self._steps.take(as_rows, apart), self._steps.take(as_columns, apart), span
        )

    def _along(self, rows: Rows, columns: Columns, span: slice) -> np.ndarray:
        """The kernel of each row's tree with the column's tree of the same index."""
        values = self._walk(rows, columns).partners()
        if not np.isfinite(values).all():
            raise _too_large(*[span.start + int(np.isfinite(values).argmin())] * 2)
        return values


@contextmanager
def _filling(matrix: np.ndarray, *, mirrored: bool = False) -> Iterator[Store]:
    """Give a function that writes tiles into a matrix, with a progress bar.

    With `mirrored`, the tiles are those of a symmetric matrix's lower triangle.
    """
    with progress(None, "Comparing", matrix.size, unit=" values", unit_scale=True) as bar:

        def store(rows: slice, columns: slice, values: np.ndarray) -> None:
            matrix[rows, columns] = values
            if twice := mirrored and rows != columns:
                matrix[columns, rows] = values.T
            bar.update(values.size * (1 + twice))

        yield store


def _finite(band: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
    if not np.isfinite(band).all():
        i, j = np.argwhere(~np.isfinite(band))[0]
        raise _too_large(rows.start + i, columns.start + j)
    return band


def _shifted(span: slice, by: int) -> slice:
    return slice(span.start + by, span.stop + by)


def _scales(squares: np.ndarray) -> np.ndarray:
    return 1 / np.where(squares, np.sqrt(squares), np.inf)


def _too_large(i: int, j: int) -> InputError:
    return InputError(
        f"the kernel of trees {i} and {j} (from 0) is too large for a 64-bit float; lower lam or mu"
    )
