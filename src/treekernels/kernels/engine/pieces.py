"""Unnormalised values from small tiles: a long row's, which add up over its pieces, and pairs'."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from treekernels.kernels.engine.blocks import Columns, as_columns
from treekernels.kernels.engine.delta import Decay, Window, compute_tile
from treekernels.kernels.engine.panels import Panel, Run, Sizes, panel_of, pieces_of
from treekernels.kernels.engine.sigma import cosines_between, to_sigma
from treekernels.kernels.engine.threads import Once

Pieces = Sequence[Callable[[], Columns]]  # of one block
PAIRS_IN_A_TILE = 64  # fewer would mean more calls of a function, and more would waste its work


def unscaled(decay: Decay, panel: Panel, columns: Columns, by_node: bool = False) -> np.ndarray:
    """Compute the unnormalised values of a panel's rows or nodes. Too large ones are inf."""
    rows, tiles = panel.rows(), []
    sigma = cosines_between(rows, columns, 0)
    to_sigma(sigma, rows, columns, decay.threshold, decay.power, decay.syntax_weight)
    for program in (strip.program() for strip in panel.strips):
        if by_node:
            program = program._replace(node_start=np.arange(len(program.at_node) + 1))
        shape = len(program.node_start) - 1, len(columns.subtrees.node_start) - 1
        tiles.append(tile := np.zeros(shape))
        sides, ones = (program, rows.syntactic, columns), (np.ones(shape[0]), np.ones(shape[1]))
        if (fault := compute_tile(decay, *sides, sigma, ones, Window.of(tile)))[0] >= 0:
            tile[fault] = np.inf
    return np.vstack(tiles)


def summed(decay: Decay, panel: Panel, pieces: Pieces, by_node: bool = False) -> Any:
    """Add up a panel's unnormalised values with the pieces of one block."""
    return sum(unscaled(decay, panel, piece(), by_node) for piece in pieces)


def diagonals(decay: Decay, span: slice, runs: Sequence[Run], sizes: Sizes, norms: bool) -> Any:
    """Give what `along` does for some rows of the runs, where σ comes from a function of blocks."""
    tops = range(span.start, span.stop, PAIRS_IN_A_TILE)
    spans = [slice(top, min(top + PAIRS_IN_A_TILE, span.stop)) for top in tops]

    def diagonal(a: Run, b: Run, own: slice) -> np.ndarray:
        tile = unscaled(decay, panel_of(a, [own], sizes), as_columns(b.part(own)))
        return np.where(np.isfinite(tile).all(axis=1), tile.diagonal(), np.inf)

    pairs = [(runs[0], runs[-1])] + [(each, each) for each in runs] * norms
    return [np.concatenate([diagonal(a, b, own) for own in spans]) for a, b in pairs]


def terms_along(decay: Decay, runs: Sequence[Run], sizes: Sizes, norms: bool) -> list[list[Once]]:
    """List the terms of each value that `along` would give for runs of one long row."""
    sides = [pieces_of(run, sizes) for run in runs]
    pairs = [(sides[0], sides[-1])] + [(each, each) for each in sides] * norms
    return [[Once(_term, decay, a, b, at) for at in range(len(a))] for a, b in pairs]


def _term(decay: Decay, a: list[Panel], b: list[Panel], at: int) -> np.ndarray:
    """One piece's part of the value of two long rows. Within one row, half the work will do."""
    columns = [piece.columns[0] for piece in b]
    if a is not b:
        return summed(decay, a[at], columns)
    return 2 * summed(decay, a[at], columns[:at]) + unscaled(decay, a[at], columns[at]())
