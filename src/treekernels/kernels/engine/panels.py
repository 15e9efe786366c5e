"""Cutting a forest into blocks, strips and panels, each a run of adjacent trees.

A block is a tile's columns, and a strip of a few blocks its rows. The strips of a panel share σ.
A row of many sentences that is longer than a block is cut into pieces, whose values add up.
The cuts depend on the trees alone, so neither threads nor shards change a value.
"""

from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from treekernels.kernels.engine.blocks import (
    Columns,
    Program,
    Rows,
    as_columns,
    as_program,
    as_rows,
)
from treekernels.kernels.engine.encoding import Encoded
from treekernels.kernels.engine.threads import Once
from treekernels.trees.forest import starts, tree_starts

SIGMA_CELLS = 2**22  # values of σ for a block, roughly; where most labels differ, panels are lower
LEAST_NODES = 16  # that a tree counts as, or tiny trees would make tiles of many millions of pairs


class Sizes(NamedTuple):
    """Limits that bound a tile's memory, however long the texts are."""

    block_nodes: int
    strip_blocks: int  # more would share more subtrees, but leave fewer tiles for the threads
    panel_blocks: int


SIZES = Sizes(8192, 4, 24)  # a tall panel takes each of its words' cosines once for many trees
CONTEXTUAL_SIZES = Sizes(2048, 4, 4)  # no two words share a label, so there is nothing to gain


class Run(NamedTuple):
    """Some blocks that were encoded together."""

    trees: Encoded
    top: int  # the row of its first tree

    def part(self, span: slice) -> Encoded:
        return self.trees.part(shifted(span, -self.top))

    def is_long(self, sizes: Sizes) -> bool:
        """Whether it is one row of several trees, which do not fit in a block."""
        nodes, arity = len(self.trees.label), self.trees.arity
        return len(self.trees.start) == 2 and nodes > sizes.block_nodes and nodes - arity.sum() > 1


class Strip(NamedTuple):
    """Some of a panel's blocks, by their indices in it."""

    blocks: range
    program: Callable[[], Program]


class Panel(NamedTuple):
    """Some rows of a matrix. Each part is made by the first thread that needs it."""

    run: Run
    spans: list[slice]  # of its blocks
    rows: Callable[[], Rows]
    strips: list[Strip]
    columns: list[Callable[[], Columns]]  # the same blocks as columns
    pieces: list["Panel"]  # none, unless it is one long row


def runs_of_blocks(nodes: np.ndarray, sizes: Sizes) -> Iterator[list[slice]]:
    """Cut rows of so many nodes into blocks, and yield the runs that are encoded together.

    A row that is longer than a block is a run of its own.
    """
    spans = [slice(*each) for each in pairwise(_block_edges(nodes, sizes))]
    for is_long, alike in groupby(spans, lambda span: nodes[span.start] > sizes.block_nodes):
        own = list(alike)
        for run in _evenly(len(own), 1 if is_long else sizes.panel_blocks):
            yield own[run.start : run.stop]


def _block_edges(nodes: np.ndarray, sizes: Sizes) -> list[int]:
    ends, edges = starts(np.maximum(nodes, LEAST_NODES)), [0]
    while (top := edges[-1]) < len(nodes):
        fitting = ends.searchsorted(ends[top] + sizes.block_nodes, "right") - 1
        edges.append(max(int(fitting), top + 1))
    return edges


def panels_of(run: Run, spans: list[slice], sizes: Sizes) -> Iterator[Panel]:
    """Cut a run into panels, as tall as the memory of their σ allows."""
    height = len(spans) ** 2 * SIGMA_CELLS // run.trees.comparable_pairs()
    pieces = pieces_of(run, sizes) if run.is_long(sizes) else []
    for own in _evenly(len(spans), max(height, 1)):
        yield panel_of(run, spans[own.start : own.stop], sizes)._replace(pieces=pieces)


def pieces_of(run: Run, sizes: Sizes) -> list[Panel]:
    """Cut a run of one row between its trees, into panels of one row that each fit in a block."""
    roots = tree_starts(run.trees.arity)
    cut = Run(run.trees._replace(start=roots[_block_edges(np.diff(roots), sizes)]), 0)
    return [panel_of(cut, [slice(at, at + 1)], sizes) for at in range(len(cut.trees.start) - 1)]


def panel_of(run: Run, spans: list[slice], sizes: Sizes) -> Panel:
    trees = Once(run.part, joined(spans))
    rows = Once(lambda: as_rows(trees()))

    def program(blocks: range) -> Program:
        span = shifted(joined(spans[blocks.start : blocks.stop]), -spans[0].start)
        return as_program(trees(), rows(), span)

    def columns(span: slice) -> Columns:
        return as_columns(run.part(span))

    strips = [Strip(each, Once(program, each)) for each in _evenly(len(spans), sizes.strip_blocks)]
    return Panel(run, spans, rows, strips, [Once(columns, span) for span in spans], [])


def joined(spans: list[slice]) -> slice:
    return slice(spans[0].start, spans[-1].stop)


def shifted(span: slice, by: int) -> slice:
    return slice(span.start + by, span.stop + by)


def _evenly(count: int, most: int) -> Iterator[range]:
    """Cut `range(count)` into the fewest parts of at most `most`, and of near-equal lengths."""
    parts = -(-count // most)
    return (range(count * at // parts, count * (at + 1) // parts) for at in range(parts))
