"""Computing a kernel matrix in tiles, each of a panel of rows and a block of columns.

Both are runs of adjacent trees, and a panel is several blocks. They depend on the trees alone and
a shard is a set of whole tiles, so neither the number of threads nor the number of shards changes
a value. A panel is encoded when its turn comes, and held only while it is needed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from treekernels.kernels.engine.blocks import Columns, Rows, as_columns, as_rows
from treekernels.kernels.engine.delta import Decay, Window, compute_tile
from treekernels.kernels.engine.encoding import Encoded
from treekernels.kernels.engine.numbering import Alphabet
from treekernels.kernels.engine.pairwise import along
from treekernels.kernels.engine.sigma import Sigma, cosines_between
from treekernels.kernels.engine.threads import Job, Once, run_jobs
from treekernels.trees.forest import Forest, starts
from treekernels.utils.errors import InputError
from treekernels.utils.progress import Bar, progress
from treekernels.utils.threads import one_blas_thread, usable_threads

COSINE_BYTES = 750_000_000  # enough for all pairs of words of 2,000 questions, in context
SIGMA_CELLS = 2**22  # values of σ in a tile, roughly; where most labels differ, panels are lower
LEAST_NODES = 16  # that a tree counts as, or tiny trees would make tiles of many millions of pairs
WORTH_THREADS = 0.5  # the least work for which threads start, in tiles of one block by one

# Takes the rows, the columns and the 32-bit values of a block by a block, from several threads.
Store = Callable[[slice, slice, np.ndarray], None]


class Sizes(NamedTuple):
    """Limits on a block and a panel, which bound a tile's memory however long the texts are."""

    block_nodes: int
    panel_blocks: int


SIZES = Sizes(8192, 20)  # a tall panel takes each of its words' cosines once for many trees
CONTEXTUAL_SIZES = Sizes(2048, 4)  # no two words share a label, so there is nothing to gain


class Block(NamedTuple):
    """Some columns of a matrix. Each part is made by the first thread that needs it."""

    span: slice
    columns: Callable[[], Columns]
    scales: Callable[[], np.ndarray]  # 1 / sqrt(K(x, x)), 0 where that is 0, or 1 if not normalised


class Panel(NamedTuple):
    """Some rows of a matrix, in all that does not depend on the `Decay`."""

    trees: Encoded
    top: int  # the row of its first tree
    rows: Callable[[], Rows]
    spans: list[slice]  # of its blocks
    columns: list[Callable[[], Columns]]


class Prepared(NamedTuple):
    """All columns of a matrix, with the numbers that the rows must take over."""

    alphabet: Alphabet
    blocks: list[Block]
    trees: int


class Memo:
    """What a later call on the same trees takes over, if only the `Decay` differs."""

    def __init__(self) -> None:
        self._lists: dict[str, list[Any]] = {}
        self._cosines: dict[Any, Sigma] = {}
        self._room = COSINE_BYTES  # cosines that do not fit are taken anew

    def listed(self, name: str, items: Iterable[Any]) -> list[Any]:
        return self._lists.get(name) or self._lists.setdefault(name, list(items))

    def cosines(self, a: Rows, b: Columns, first_tree: int) -> Sigma:
        if (key := (id(a), id(b))) not in self._cosines:
            if (found := cosines_between(a, b, first_tree)).values.nbytes > self._room:
                return found
            self._cosines[key], self._room = found, self._room - found.values.nbytes
        return self._cosines[key]._replace(values=self._cosines[key].values.copy())


class Tiler:
    """Cuts forests into tiles, and has one kernel computed on them in threads."""

    def __init__(
        self,
        encode: Callable[[Forest, Alphabet], Encoded],
        decay: Decay,
        normalize: bool,
        n_jobs: int | None,
        contextual: bool = False,
    ) -> None:
        self._encode, self._decay, self._normalize = encode, decay, normalize
        self._n_jobs = n_jobs
        self._sizes = CONTEXTUAL_SIZES if contextual else SIZES
        self._memo: Memo | None = None

    def with_cache(self, cache: dict[Any, Any] | None) -> "Tiler":
        """Keep a `Memo` in a cache, all of whose calls must be on the same trees."""
        self._memo = None if cache is None else cache.setdefault(Memo, Memo())
        return self

    def gram(self, x: Forest, dtype: type) -> np.ndarray:
        """Compute the Gram matrix in memory, from its lower triangle."""
        matrix: np.ndarray = np.empty((len(x), len(x)), dtype)
        self.triangle(x, matrix)
        return matrix

    def matrix(self, x: Forest, columns: Prepared) -> np.ndarray:
        """Compute K(x, columns) in memory."""
        self.between(x, columns, matrix := np.empty((len(x), columns.trees)))
        return matrix

    def blocks(self, y: Forest) -> Prepared:
        """Encode trees once, as the columns of later calls to `between`."""
        prepared = Prepared(Alphabet(), [], len(y))

        def jobs() -> Iterator[Job]:
            for panel in self._panels(y, prepared.alphabet):
                prepared.blocks.extend(blocks := self._blocks(panel))
                yield from _bands(panel.trees)
                for block in blocks:
                    yield from (block.columns, block.scales)
                    bar.update(block.span.stop - block.span.start)

        with progress(None, "Preparing", len(y), unit=" trees") as bar:
            self._run(jobs(), self._in_blocks(y) / 8)
        return prepared

    def between(
        self,
        x: Forest,
        columns: Prepared,
        into: np.ndarray | Store,
        shard: int = 0,
        shards: int = 1,
    ) -> None:
        """Compute one shard of K(x, columns). Panels go to the shards in turn."""

        def jobs() -> Iterator[Job]:
            for panel in self._panels(x, Alphabet(columns.alphabet), shard, shards):
                yield from self._jobs(panel, self._blocks(panel), columns.blocks, tile)

        with _counting(len(x) * columns.trees // shards) as bar:
            tile = partial(self._tile, into, bar, False)
            self._run(jobs(), self._in_blocks(x) * len(columns.blocks))

    def triangle(
        self, x: Forest, into: np.ndarray | Store, shard: int = 0, shards: int = 1
    ) -> None:
        """Compute one shard of the Gram matrix. A `Store` gets nothing above the diagonal's blocks.

        Blocks go to the shards back and forth, since each has fewer rows than the one before.
        """

        def jobs() -> Iterator[Job]:
            held: list[Block] = []
            turns = cycle([*range(shards), *reversed(range(shards))])
            for panel in self._kept("triangle", self._panels(x, Alphabet())):
                blocks = self._blocks(panel)
                held += [block for block in blocks if next(turns) == shard]
                yield from self._jobs(panel, blocks, held, tile)

        with _counting(len(x) * (len(x) + 1) // 2 // shards) as bar:
            tile = partial(self._tile, into, bar, True)
            self._run(jobs(), self._in_blocks(x) ** 2 / 2)

    def paired(self, *sides: Forest) -> np.ndarray:
        """Compute each K(x[i], y[i]) of two forests, or of one each K(x[i], x[i]), unnormalised."""
        values, norms = np.empty(len(sides[0])), self._normalize and len(sides) > 1

        def encoded() -> Iterator[tuple[slice, list[slice], list[Encoded]]]:
            for run, spans in self._runs(np.maximum(sides[0].sizes, sides[-1].sizes)):
                alphabet = Alphabet()
                yield run, spans, [self._encode(side[run], alphabet) for side in sides]

        def compute(span: slice, top: int, trees: list[Encoded]) -> None:
            values[span], *squares = self._along(span, top, *trees, norms=norms)
            for each in squares:
                values[span] *= _scales(each)
            bar.update(span.stop - span.start)

        def jobs() -> Iterator[Job]:
            for run, spans, trees in self._kept("paired", encoded()):
                yield from _bands(*trees)
                yield from (partial(compute, span, run.start, trees) for span in spans)

        with progress(None, "Comparing", len(values), unit=" pairs") as bar:
            self._run(jobs(), self._in_blocks(sides[0]) / 8)
        return values

    def by_node(self, x: Forest, columns: Prepared) -> np.ndarray:
        """Split one tree's K(x, columns) among its nodes, by letting each node count as a tree."""
        values = np.empty((size := len(x.label), columns.trees))
        with one_blas_thread():
            [panel] = self._panels(x, Alphabet(columns.alphabet))
            rows, scales = panel.rows(), self._blocks(panel)[0].scales().repeat(size)
            rows = rows._replace(program=rows.program._replace(node_start=np.arange(size + 1)))
            for block in columns.blocks:
                window = Window.of(values, 0, block.span.start)
                if (fault := self._fill(rows, scales, block, window, 0))[0] >= 0:
                    raise _too_large(0, block.span.start + fault[1])
        return values

    def _run(self, jobs: Iterator[Job], work: float) -> None:
        # Threads are counted at each call: a model keeps its tiler, and limits change.
        run_jobs(jobs, usable_threads(self._n_jobs) if work >= WORTH_THREADS else 1)

    def _in_blocks(self, forest: Forest) -> float:
        return len(forest.label) / self._sizes.block_nodes

    def _kept(self, name: str, items: Iterable[Any]) -> Iterable[Any]:
        return self._memo.listed(name, items) if self._memo else items

    def _runs(self, sizes: np.ndarray) -> Iterator[tuple[slice, list[slice]]]:
        """Cut trees into blocks, and yield each run of blocks that is encoded together."""
        ends, edges = starts(np.maximum(sizes, LEAST_NODES)), [0]
        while (top := edges[-1]) < len(sizes):
            fitting = ends.searchsorted(ends[top] + self._sizes.block_nodes, "right") - 1
            edges.append(max(int(fitting), top + 1))
        spans = [slice(*each) for each in pairwise(edges)]
        for run in _evenly(spans, -(-len(spans) // self._sizes.panel_blocks)):
            yield slice(run[0].start, run[-1].stop), run

    def _panels(
        self, x: Forest, alphabet: Alphabet, shard: int = 0, shards: int = 1
    ) -> Iterator[Panel]:
        for run, spans in islice(self._runs(x.sizes), shard, None, shards):
            trees = self._encode(x[run], alphabet)
            panels = -(-trees.comparable_pairs() // (len(spans) * SIGMA_CELLS))
            for own in _evenly(spans, min(panels, len(spans))):
                part = partial(_made, trees, run.start)
                rows = Once(part, as_rows, slice(own[0].start, own[-1].stop))
                columns: list[Any] = [Once(part, as_columns, span) for span in own]
                yield Panel(trees, run.start, rows, own, columns)

    def _blocks(self, panel: Panel) -> list[Block]:
        def scales(span: slice) -> np.ndarray:
            if not self._normalize:
                return np.ones(span.stop - span.start)
            return _scales(*self._along(span, panel.top, panel.trees))

        both = zip(panel.spans, panel.columns, strict=True)
        return [Block(span, columns, Once(scales, span)) for span, columns in both]

    def _jobs(
        self, panel: Panel, blocks: list[Block], columns: Sequence[Block], tile: Callable[..., None]
    ) -> Iterator[Job]:
        """Yield a panel's jobs: first what all its tiles need, so that the threads share it."""
        if columns:
            yield from _bands(panel.trees)
            yield from (panel.rows, *(block.scales for block in blocks))
            yield from (block.columns for block in columns)
        yield from (partial(tile, panel, blocks, block) for block in columns)

    def _tile(
        self,
        into: np.ndarray | Store,
        bar: Bar,
        triangle: bool,
        panel: Panel,
        blocks: list[Block],
        block: Block,
    ) -> None:
        """Compute a panel's tile; with `triangle`, only its blocks on and below the diagonal."""
        below = [each for each in blocks if not triangle or each.span.start >= block.span.start]
        scales, top = np.concatenate([each.scales() for each in below]), below[0].span.start
        width, diagonal = block.span.stop - block.span.start, below[0] is block
        if isinstance(into, np.ndarray):
            tile = into[top : top + len(scales), block.span]
            window = Window.of(into, top, block.span.start, triangle)
        else:
            window = Window.of(tile := np.empty((len(scales), width), np.float32))
        i, j = self._fill(panel.rows(), scales, block, window, top - panel.spans[0].start)
        if i >= 0:
            raise _too_large(top + i, block.span.start + j)
        if diagonal and self._normalize:
            np.fill_diagonal(tile, block.scales() > 0)  # exact ones
        if not isinstance(into, np.ndarray):
            if diagonal:
                tile[:width] = np.where(np.tri(width, dtype=bool), tile[:width], tile[:width].T)
            for each in below:
                into(each.span, block.span, tile[each.span.start - top : each.span.stop - top])
        bar.update(tile.size - diagonal * width * (width - 1) // 2)

    def _fill(
        self, rows: Rows, scales: np.ndarray, block: Block, window: Window, first_tree: int
    ) -> tuple[int, int]:
        columns = block.columns()
        cosines = (self._memo.cosines if self._memo else cosines_between)(rows, columns, first_tree)
        return compute_tile(self._decay, rows, columns, cosines, (scales, block.scales()), window)

    def _along(
        self, span: slice, top: int, *sides: Encoded, norms: bool = False
    ) -> list[np.ndarray]:
        """Compare the trees of some rows one by one. The sides start at the row `top`."""
        rows = slice(span.start - top, span.stop - top)
        values = along(self._decay, *(side.part(rows) for side in sides), norms=norms)
        if not (finite := np.isfinite(values).all(axis=0)).all():
            raise _too_large(*[span.start + int(finite.argmin())] * 2)
        return values


def _made(trees: Encoded, top: int, make: Callable[[Encoded], Any], span: slice) -> Any:
    return make(trees.part(slice(span.start - top, span.stop - top)))


def _bands(*sides: Encoded) -> list[Job]:
    return [band for side in sides for vectors in side.vectors for band in vectors.bands]


def _evenly(spans: list[slice], parts: int) -> Iterator[list[slice]]:
    return (spans[len(spans) * at // parts : len(spans) * (at + 1) // parts] for at in range(parts))


def _counting(values: int) -> Bar:
    return progress(None, "Comparing", values, unit=" values", unit_scale=True)


def _scales(squares: np.ndarray) -> np.ndarray:
    return 1 / np.where(squares, np.sqrt(squares), np.inf)


def _too_large(i: int, j: int) -> InputError:
    return InputError(
        f"the kernel of trees {i} and {j} (from 0) is too large for a 64-bit float; lower lam or mu"
    )
