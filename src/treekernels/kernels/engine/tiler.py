"""Computing a kernel matrix in tiles, each of a strip of rows and a block of columns.

A shard is a set of whole tiles. A panel is encoded when its turn comes, and held only while it is
needed.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np

from treekernels.kernels.engine import panels
from treekernels.kernels.engine.blocks import Columns, Rows
from treekernels.kernels.engine.delta import Decay, Window, compute_tile
from treekernels.kernels.engine.encoding import Encoded
from treekernels.kernels.engine.numbering import Alphabet
from treekernels.kernels.engine.pairwise import along
from treekernels.kernels.engine.panels import Panel, Run, Strip, joined
from treekernels.kernels.engine.pieces import summed, terms_along, unscaled
from treekernels.kernels.engine.sigma import Sigma, cosines_between, to_sigma
from treekernels.kernels.engine.threads import Job, Once, run_jobs
from treekernels.trees.forest import Forest
from treekernels.utils.errors import InputError
from treekernels.utils.progress import Bar, progress
from treekernels.utils.threads import one_blas_thread, usable_threads

COSINE_BYTES = 750_000_000  # enough for all pairs of words of 2,000 questions, in context
WORTH_THREADS = 0.5  # the least work for which threads start, in tiles of one block by one

# Takes the rows, the columns and the 32-bit values of a block by a block, from several threads.
Store = Callable[[slice, slice, np.ndarray], None]


class Block(NamedTuple):
    """Some columns of a matrix. Each part is made by the first thread that needs it."""

    span: slice
    pieces: list[Callable[[], Columns]]  # one, unless it is a long row
    norm: list[Job]  # which threads can do before `scales`
    scales: Callable[[], np.ndarray]  # 1 / sqrt(K(x, x)), 0 where that is 0, or 1 if not normalised


class Prepared(NamedTuple):
    """All columns of a matrix, with the numbers that the rows must take over."""

    alphabet: Alphabet
    blocks: list[Block]
    trees: int


class Target(NamedTuple):
    """Where a call's tiles go."""

    into: np.ndarray | Store
    bar: Bar
    triangle: bool  # whether only the blocks on and below the diagonal are wanted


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
        self._sizes = panels.CONTEXTUAL_SIZES if contextual else panels.SIZES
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
        prepared = Prepared(Alphabet(y.labels), [], len(y))

        def jobs() -> Iterator[Job]:
            for panel in self._panels(y, lambda: prepared.alphabet):
                prepared.blocks.extend(blocks := self._blocks(panel))
                yield from _bands(panel.run)
                for block in blocks:
                    yield from (*block.pieces, *block.norm, block.scales)
                    bar.update(block.span.stop - block.span.start)

        with progress(None, "Preparing", len(y), unit=" trees") as bar:
            run_jobs(jobs(), self._threads(self._in_blocks(y) / 8))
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
            for panel in self._panels(x, columns.alphabet.branch, shard, shards):
                yield from self._jobs(panel, self._blocks(panel), columns.blocks, target, threads)

        with _counting(len(x) * columns.trees // shards) as bar:
            target = Target(into, bar, False)
            run_jobs(jobs(), threads := self._threads(self._in_blocks(x) * len(columns.blocks)))

    def triangle(
        self, x: Forest, into: np.ndarray | Store, shard: int = 0, shards: int = 1
    ) -> None:
        """Compute one shard of the Gram matrix. A `Store` gets nothing above the diagonal's blocks.

        Blocks go to the shards back and forth, since each has fewer rows than the one before.
        """

        def jobs() -> Iterator[Job]:
            held: list[Block] = []
            alphabet = Alphabet(x.labels)
            turns = cycle([*range(shards), *reversed(range(shards))])
            for panel in self._kept("triangle", self._panels(x, lambda: alphabet)):
                blocks = self._blocks(panel)
                held += [block for block in blocks if next(turns) == shard]
                yield from self._jobs(panel, blocks, held, target, threads)

        with _counting(len(x) * (len(x) + 1) // 2 // shards) as bar:
            target = Target(into, bar, True)
            run_jobs(jobs(), threads := self._threads(self._in_blocks(x) ** 2 / 2))

    def paired(self, *sides: Forest) -> np.ndarray:
        """Compute each K(x[i], y[i]) of two forests, or of one each K(x[i], x[i]), unnormalised."""
        values, norms = np.empty(len(sides[0])), self._normalize and len(sides) > 1

        def encoded() -> Iterator[tuple[list[slice], list[Run]]]:
            nodes = np.maximum(sides[0].sizes, sides[-1].sizes)
            for spans in panels.runs_of_blocks(nodes, self._sizes):
                alphabet = Alphabet(sides[0].labels)
                yield spans, [self._run(side, spans, alphabet) for side in sides]

        def compute(span: slice, result: Callable[[], list[np.ndarray]]) -> None:
            values[span], *squares = result()
            for each in squares:
                values[span] *= _scales(each)
            bar.update(span.stop - span.start)

        def jobs() -> Iterator[Job]:
            for spans, runs in self._kept("paired", encoded()):
                yield from _bands(*runs)
                for span in spans:
                    terms, result = self._along(span, *runs, norms=norms)
                    yield from terms
                    yield partial(compute, span, result)

        with progress(None, "Comparing", len(values), unit=" pairs") as bar:
            run_jobs(jobs(), self._threads(self._in_blocks(sides[0]) / 8))
        return values

    def by_node(self, x: Forest, columns: Prepared) -> np.ndarray:
        """Split one tree's K(x, columns) among its nodes, by letting each node count as a tree."""
        values, (pieces, gather) = np.empty((len(x.label), columns.trees)), self._nodes(x, columns)
        with one_blas_thread():
            for block in progress(columns.blocks, "Comparing", unit=" blocks"):
                terms = [summed(self._decay, piece, block.pieces, True) for piece in pieces]
                tile = _finite(np.vstack(terms), None, block.span.start)
                values[:, block.span] = gather @ (tile * block.scales())
        return values

    def by_node_pair(self, x: Forest, y: Forest) -> np.ndarray:
        """Split the value of two trees among their pairs of nodes."""
        columns = self.blocks(y)
        (pieces, gather), [block] = self._nodes(x, columns), columns.blocks
        theirs = [_each_node_a_tree(piece()) for piece in block.pieces]
        with one_blas_thread():
            delta = np.block([[unscaled(self._decay, a, b, True) for b in theirs] for a in pieces])
        return gather @ _finite(delta, None, None) @ _gathering(y, block.scales()).T

    def _nodes(self, x: Forest, columns: Prepared) -> tuple[list[Panel], Any]:
        """Encode one tree, and return its pieces and its `_gathering`."""
        with one_blas_thread():
            [panel] = self._panels(x, columns.alphabet.branch)
        [block], threads = self._blocks(panel), self._threads(len(panel.pieces))
        run_jobs([*_bands(panel.run), *block.norm, block.scales], threads)
        return panel.pieces or [panel], _gathering(x, block.scales())

    def _threads(self, work: float) -> int:
        # They are counted at each call: a model keeps its tiler, and limits change.
        return usable_threads(self._n_jobs) if work >= WORTH_THREADS else 1

    def _in_blocks(self, forest: Forest) -> float:
        return len(forest.label) / self._sizes.block_nodes

    def _kept(self, name: str, items: Iterable[Any]) -> Iterable[Any]:
        return self._memo.listed(name, items) if self._memo else items

    def _run(self, x: Forest, spans: list[slice], alphabet: Alphabet) -> Run:
        return Run(self._encode(x[joined(spans)].apart()[0], alphabet), spans[0].start)

    def _panels(
        self, x: Forest, alphabet: Callable[[], Alphabet], shard: int = 0, shards: int = 1
    ) -> Iterator[Panel]:
        for spans in islice(panels.runs_of_blocks(x.sizes, self._sizes), shard, None, shards):
            yield from panels.panels_of(self._run(x, spans, alphabet()), spans, self._sizes)

    def _blocks(self, panel: Panel) -> list[Block]:
        def block(span: slice, columns: Callable[[], Columns]) -> Block:
            pieces = [piece.columns[0] for piece in panel.pieces] or [columns]
            if not self._normalize:
                return Block(span, pieces, [], Once(np.ones, span.stop - span.start))
            terms, squares = self._along(span, panel.run)
            return Block(span, pieces, terms, Once(lambda: _scales(*squares())))

        return list(map(block, panel.spans, panel.columns))

    def _jobs(
        self, panel: Panel, own: list[Block], columns: Sequence[Block], target: Target, threads: int
    ) -> Iterator[Job]:
        """Yield a panel's jobs, each early enough that no thread need wait for another's."""
        if columns:
            yield from _bands(panel.run)
            yield from (piece.rows for piece in panel.pieces or [panel])
            yield from (job for block in own for job in (*block.norm, block.scales))
            yield from (each.program for piece in panel.pieces or [panel] for each in piece.strips)
            yield from (piece for block in columns for piece in block.pieces)
        waiting: deque[list[Job]] = deque()
        for block in columns:
            if panel.pieces or len(block.pieces) > 1:
                yield from self._piecewise(panel, own, block, target)
                continue
            top = max(block.span.start if target.triangle else 0, panel.spans[0].start)
            yield (sigma := Once(self._sigma, panel, block, top - panel.spans[0].start))
            waiting.append([])
            for strip in panel.strips:
                if below := [own[at] for at in strip.blocks if own[at].span.start >= top]:
                    waiting[-1].append(
                        partial(self._tile, panel, strip, below, block, sigma, target)
                    )
            if len(waiting) == threads:
                yield from waiting.popleft()
        while waiting:
            yield from waiting.popleft()

    def _sigma(self, panel: Panel, block: Block, first_tree: int) -> Sigma:
        rows, columns = panel.rows(), block.pieces[0]()
        cosines = (self._memo.cosines if self._memo else cosines_between)(rows, columns, first_tree)
        decay = self._decay
        return to_sigma(cosines, rows, columns, decay.threshold, decay.power, decay.syntax_weight)

    def _tile(
        self,
        panel: Panel,
        strip: Strip,
        below: list[Block],
        block: Block,
        sigma: Callable[[], Sigma],
        target: Target,
    ) -> None:
        """Compute the tile of a block of columns and the last blocks of a strip."""
        scales, top = np.concatenate([each.scales() for each in below]), below[0].span.start
        into, width, diagonal = target.into, block.span.stop - block.span.start, below[0] is block
        if isinstance(into, np.ndarray):
            tile = into[top : top + len(scales), block.span]
            window = Window.of(into, top, block.span.start, target.triangle)
        else:
            window = Window.of(tile := np.empty((len(scales), width), np.float32))
        sides = strip.program(), panel.rows().syntactic, block.pieces[0]()
        i, j = compute_tile(self._decay, *sides, sigma(), (scales, block.scales()), window)
        if i >= 0:
            raise _too_large(top + i, block.span.start + j)
        if diagonal and self._normalize:
            np.fill_diagonal(tile, block.scales() > 0)  # exact ones
        if not isinstance(into, np.ndarray):
            if diagonal:
                tile[:width] = np.where(np.tri(width, dtype=bool), tile[:width], tile[:width].T)
            for each in below:
                into(each.span, block.span, tile[panels.shifted(each.span, -top)])
        target.bar.update(tile.size - diagonal * width * (width - 1) // 2)

    def _piecewise(self, panel: Panel, own: list[Block], block: Block, target: Target) -> list[Job]:
        """List the jobs of a panel's tiles with a block, if either is a long row."""
        diagonal, top = own[0] is block, panel.spans[0].start
        is_one = diagonal and self._normalize
        pieces = [] if is_one else panel.pieces or [panel]
        terms = [Once(summed, self._decay, piece, block.pieces) for piece in pieces]

        def write() -> None:
            values = (
                _finite(sum(term() for term in terms), top, block.span.start) if terms else None
            )
            for each in own:
                if values is None:
                    tile = block.scales()[:, None] > 0
                else:
                    tile = values[panels.shifted(each.span, -top)]
                    tile = tile * each.scales()[:, None] * block.scales()
                if not isinstance(target.into, np.ndarray):
                    target.into(each.span, block.span, tile.astype(np.float32))
                else:
                    target.into[each.span, block.span] = tile
                    if target.triangle:
                        target.into[block.span, each.span] = tile.T
                target.bar.update(tile.size)

        return [*terms, write]

    def _along(
        self, span: slice, *runs: Run, norms: bool = False
    ) -> tuple[list[Job], Callable[[], list[np.ndarray]]]:
        """Plan to compare some rows one by one, as `along` does.

        Returns the jobs that threads can do first, and the call that gives the values.
        """
        sums: list[list[Once]] = []
        if any(run.is_long(self._sizes) for run in runs):
            sums = terms_along(self._decay, runs, self._sizes, norms)

        def result() -> list[np.ndarray]:
            values = [np.ravel(sum(term() for term in terms)) for terms in sums]
            values = values or along(self._decay, *(run.part(span) for run in runs), norms=norms)
            if not (finite := np.isfinite(values).all(axis=0)).all():
                raise _too_large(*[span.start + int(finite.argmin())] * 2)
            return values

        return [term for terms in sums for term in terms], result


def _each_node_a_tree(columns: Columns) -> Columns:
    start = np.arange(len(columns.subtrees.at_node) + 1, dtype=np.uint32)
    return columns._replace(subtrees=columns.subtrees._replace(node_start=start))


def _gathering(tree: Forest, scale: np.ndarray) -> Any:
    """The sparse matrix that scales the values of a tree's nodes `apart`, and gives them back."""
    from scipy.sparse import csr_array

    count = len(origin := tree.apart()[1])
    return csr_array((scale.repeat(count), (origin, np.arange(count))), (len(tree.label), count))


def _finite(tile: Any, top: int | None, left: int | None) -> np.ndarray:
    """Refuse a tile with too large a value. An edge of None stands for the nodes of one tree."""
    for i, j in np.argwhere(~np.isfinite(tile))[:1].tolist():
        raise _too_large(0 if top is None else top + i, 0 if left is None else left + j)
    return tile


def _bands(*runs: Run) -> list[Job]:
    return [band for run in runs for vectors in run.trees.vectors for band in vectors.bands]


def _counting(values: int) -> Bar:
    return progress(None, "Comparing", values, unit=" values", unit_scale=True)


def _scales(squares: np.ndarray) -> np.ndarray:
    return 1 / np.where(squares, np.sqrt(squares), np.inf)


def _too_large(i: int, j: int) -> InputError:
    return InputError(
        f"the kernel of trees {i} and {j} (from 0) is too large for a 64-bit float; lower lam or mu"
    )
