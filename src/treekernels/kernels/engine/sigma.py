"""The node similarity σ, computed between the labels of a tile's rows and of its columns."""

from typing import Any, NamedTuple

import numpy as np

from treekernels.kernels.engine.blocks import Columns, Matches, Rows
from treekernels.kernels.engine.numbering import find, u
from treekernels.utils.jit import compiled, reordered

FEW = 4  # vectors on one side, up to which a product of matrices costs more than it saves
AT_ONCE = 512  # rows in one product of matrices
_NO_ROWS = np.empty((0, 0), np.float32)


class Sigma(NamedTuple):
    """σ in a ragged row for each of the rows' labels, over the columns' labels of its group."""

    start: np.ndarray
    values: np.ndarray
    groups: np.ndarray  # the columns' number of each of the rows' groups, or -1


def cosines_between(a: Rows, b: Columns, first_tree: int) -> Sigma:
    """Compute the cosines of a's labels with b's, for a's trees from `first_tree` on."""
    needed = a.labels_from[first_tree]
    start = _row_starts(groups := find(b.groups, a.group_keys), a.group, needed, b.label_start)
    sigma = Sigma(start, np.zeros(start[-1], np.float32), groups)
    if len(a.sought):
        offered, sides = find(b.offered, a.sought), (a.matches, b.matches)
        if any(a.compare):
            sides = _by_functions(sigma, a, b, offered)
        _cosines(sigma, *sides, offered, b.column)
    return sigma


def _by_functions(sigma: Sigma, a: Rows, b: Columns, offered: np.ndarray) -> Any:
    """Fill in the σ that is no dot product, with one call for each key that both sides have.

    Takes those keys out of `offered`, and returns both sides' matches without their rows.
    """
    mine, theirs, is_needed = a.matches, b.matches, np.diff(sigma.start) > 0
    for sought in np.flatnonzero(offered >= 0).tolist():
        if compare := a.compare[kind := mine.vector[mine.start[sought]] % 2]:
            rows = np.arange(*mine.start[sought : sought + 2])
            columns, offered[sought] = slice(*theirs.start[offered[sought] :][:2]), -1
            if len(rows := rows[is_needed[mine.label[rows]]]):
                x, y = mine.vector[rows] // 2, theirs.vector[columns] // 2
                values = compare(mine.vectors[kind][x], theirs.vectors[kind][y])
                at = sigma.start[mine.label[rows]], b.column[theirs.label[columns]]
                _scatter(values, *at, sigma.values)

    def rest(side: Matches) -> Matches:
        each = zip(a.compare, side.vectors, strict=True)
        return side._replace(vectors=tuple(_NO_ROWS if done else own for done, own in each))

    return rest(mine), rest(theirs)


@compiled
def _scatter(values: np.ndarray, row_at: np.ndarray, column_at: np.ndarray, to: np.ndarray) -> None:
    for i, row in enumerate(row_at):
        for j, column in enumerate(column_at):
            to[u(row + column)] = values[i, j]


def to_sigma(
    sigma: Sigma, a: Rows, b: Columns, threshold: float, power: int, syntax_weight: float
) -> Sigma:
    """Turn cosines into σ in place: apply the threshold and the power, and match equal labels."""
    if len(a.sought):
        _threshold(sigma.values, threshold, power)
    equal = find(b.identities, a.identity)
    _equal_labels(sigma, equal, b.column, a.syntactic, syntax_weight >= threshold, threshold <= 1)
    return sigma


@compiled
def _row_starts(
    groups: np.ndarray, group: np.ndarray, needed: int, label_start: np.ndarray
) -> np.ndarray:
    start = np.zeros(len(group) + 1, np.int64)
    for label, own in enumerate(group):
        theirs, start[label + 1] = groups[own], start[label]
        if theirs >= 0 and label < needed:
            start[label + 1] += label_start[theirs + 1] - label_start[theirs]
    return start


@compiled
def _cosines(sigma: Sigma, a: Matches, b: Matches, offered: np.ndarray, column: np.ndarray) -> None:
    """Fill in the cosines, with one product of matrices for each key that both sides have."""
    start, values, _ = sigma
    left, right = np.empty(len(a.label), np.int64), np.empty(len(b.label), np.int64)
    row_at, column_at = np.empty(len(a.label), np.uint64), np.empty(len(b.label), np.uint64)
    products = np.empty(min(len(a.label), AT_ONCE) * len(b.label), np.float32)
    for sought, theirs in enumerate(offered):
        if theirs < 0:
            continue
        height, width = 0, b.start[theirs + 1] - b.start[theirs]
        for k in range(a.start[sought], a.start[sought + 1]):
            if start[a.label[k]] < start[a.label[k] + 1]:
                left[height], row_at[height] = a.vector[k] // 2, start[a.label[k]]
                height += 1
        for j in range(width):
            k = b.start[theirs] + j
            right[j], column_at[j] = b.vector[k] // 2, column[b.label[k]]
        composed = a.vector[a.start[sought]] % 2
        x, y = a.vectors[composed], b.vectors[composed]
        few = min(height, width) <= FEW
        others = y if few else _gathered(y, right[:width])
        for top in range(0, height, AT_ONCE):
            rows = left[top : min(top + AT_ONCE, height)]
            if few:
                _dot_products(x, rows, y, right[:width], products)
            else:
                out = products[: len(rows) * width].reshape(len(rows), width)
                np.dot(_gathered(x, rows), others.T, out)
            for i in range(len(rows)):
                row, source, left_edge = row_at[top + i], u(i * width), column_at[0]
                if column_at[width - 1] - left_edge == width - 1:  # adjacent, so vectorised
                    for j in range(u(width)):
                        values[row + left_edge + j] = products[source + j]
                else:
                    for j in range(u(width)):
                        values[row + column_at[j]] = products[source + j]


@compiled
def _gathered(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Take some rows of a matrix, without a copy if they are adjacent."""
    adjacent = len(rows) > 0
    for i in range(1, len(rows)):  # np.diff would take three seconds to compile
        adjacent &= rows[i] == rows[i - 1] + 1
    if adjacent:
        return vectors[rows[0] : rows[-1] + 1]
    gathered = np.empty((len(rows), vectors.shape[1]), np.float32)
    for i, row in enumerate(rows):
        for k in range(vectors.shape[1]):
            gathered[i, k] = vectors[row, k]
    return gathered


@reordered
def _dot_products(
    x: np.ndarray, left: np.ndarray, y: np.ndarray, right: np.ndarray, out: np.ndarray
) -> None:
    for i, mine in enumerate(left):
        for j, theirs in enumerate(right):
            total = np.float32(0)
            for k in range(x.shape[1]):
                total += x[mine, k] * y[theirs, k]
            out[i * len(right) + j] = total


@compiled
def _threshold(cosines: np.ndarray, threshold: float, power: int) -> None:
    least = np.float32(threshold)
    if least < threshold:
        least = np.nextafter(least, np.float32(np.inf))
    for k in range(len(cosines)):
        cosines[k] *= np.float32(cosines[k] >= least)  # as a branch it would be a masked store
    if power == 2:  # vectorised, unlike the loop below
        for k in range(len(cosines)):
            cosines[k] *= cosines[k]
    elif power > 2:
        for k in range(len(cosines)):
            cosine = cosines[k]
            for _ in range(power - 1):
                cosines[k] *= cosine


@compiled
def _equal_labels(
    sigma: Sigma,
    equal: np.ndarray,
    column: np.ndarray,
    syntactic: np.ndarray,
    of_syntactic: bool,
    of_other: bool,
) -> None:
    """Give equal labels 1, or 0 where the threshold is above their weight."""
    for label, theirs in enumerate(equal):
        if theirs >= 0 and sigma.start[label] < sigma.start[label + 1]:
            sigma.values[sigma.start[label] + column[theirs]] = (
                of_syntactic if syntactic[label] else of_other
            )
