"""Tiles, and their places in a matrix."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from treekernels.utils.progress import progress


class Tile(NamedTuple):
    rows: slice
    columns: slice
    values: np.ndarray


Store = Callable[[Tile], None]  # called from several threads, in no fixed order


@contextmanager
def filling(matrix: np.ndarray, *, mirrored: bool = False) -> Iterator[Store]:
    """With `mirrored`, the tiles are those of a symmetric matrix's lower triangle."""
    with progress(None, "Comparing", matrix.size, unit=" values", unit_scale=True) as bar:

        def store(tile: Tile) -> None:
            matrix[tile.rows, tile.columns] = tile.values
            if twice := mirrored and tile.rows != tile.columns:
                matrix[tile.columns, tile.rows] = tile.values.T
            bar.update(tile.values.size * (1 + twice))

        yield store
