"""Tiles, and their places in a matrix."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Tile(NamedTuple):
    rows: slice
    columns: slice
    values: np.ndarray


Store = Callable[[Tile], None]  # called from several threads, in no fixed order


def into(matrix: np.ndarray, *, mirrored: bool = False) -> Store:
    """With `mirrored`, the tiles are those of a symmetric matrix's lower triangle."""

    def store(tile: Tile) -> None:
        matrix[tile.rows, tile.columns] = tile.values
        if mirrored:
            matrix[tile.columns, tile.rows] = tile.values.T

    return store
