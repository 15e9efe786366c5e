"""Assembling tiles into matrices, and normalising them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np


class Tile(NamedTuple):
    rows: slice
    columns: slice
    values: np.ndarray


def assemble(tiles: Iterable[Tile], shape: tuple[int, int]) -> np.ndarray:
    matrix = np.empty(shape)
    for tile in tiles:
        matrix[tile.rows, tile.columns] = tile.values
    return matrix


def assemble_symmetric(tiles: Iterable[Tile], size: int) -> np.ndarray:
    """Fill a matrix from the tiles of its upper triangle, so that it is exactly symmetric."""
    matrix = np.full((size, size), np.nan)
    for rows, columns, values in tiles:
        if rows == columns:
            values = np.triu(values) + np.triu(values, 1).T
        matrix[rows, columns] = values
        matrix[columns, rows] = values.T
    return matrix


def normalised(values: np.ndarray, own_x: Any, own_y: Any) -> np.ndarray:
    """K(x, y) / sqrt(K(x, x) K(y, y)) in place, and 0 where a norm is 0."""
    norms = np.sqrt(own_x) * np.sqrt(own_y)  # the product under one root could overflow
    norms[norms == 0] = np.inf
    return np.divide(values, norms, out=values)


def normalised_symmetric(matrix: np.ndarray) -> np.ndarray:
    own = matrix.diagonal().copy()
    for row, values in enumerate(matrix):
        normalised(values, own[row], own)
    np.fill_diagonal(matrix, own > 0)
    return matrix
