"""The unnormalised values of a row that is longer than a block, as sums over its pieces' tiles."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from treekernels.kernels.engine.blocks import Columns
from treekernels.kernels.engine.delta import Decay, Window, compute_tile
from treekernels.kernels.engine.panels import Panel, Run, Sizes, pieces_of
from treekernels.kernels.engine.sigma import cosines_between, to_sigma
from treekernels.kernels.engine.threads import Once

Pieces = Sequence[Callable[[], Columns]]  # of one block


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
