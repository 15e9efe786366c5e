"""Kernels between two pairs of texts. A pair's order makes no difference to them.

A pair's texts are adjacent. Each yields bands of rows, with a column for each training pair.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from treekernels.kernels.algebra import Kernel
from treekernels.trees.marking import marked
from treekernels.trees.tree import Tree
from treekernels.utils.threads import batches

BAND = 512  # texts, so an even number
GAMMA = 0.5


def of_marked_trees(kernel: Kernel, trees: Sequence[Tree], training: int) -> Iterator[np.ndarray]:
    """For (a, b) and (c, d), the mean over both ways to match them of (x + y) / 2 + x y.

    x and y are K(a, c) and K(b, d), or K(a, d) and K(b, c), on trees whose shared words are marked.
    """
    forest = [tree for pair in zip(trees[0::2], trees[1::2], strict=True) for tree in marked(*pair)]
    for k in map(kernel.against(forest[:training]), batches(forest, "Comparing", BAND)):
        ways = (k[0::2, 0::2], k[1::2, 1::2]), (k[0::2, 1::2], k[1::2, 0::2])
        yield np.mean([(x + y) / 2 + x * y for x, y in ways], axis=0)


def of_differences(vectors: np.ndarray, training: int) -> Iterator[np.ndarray]:
    """An RBF kernel on |u - v| and u v, each scaled to a variance of 1 over the training pairs."""
    u, v, pairs = vectors[0::2], vectors[1::2], training // 2
    halves = abs(u - v), u * v
    points = np.hstack([half / (half[:pairs].var(axis=0).sum() ** 0.5 or 1) for half in halves])
    squares = np.vecdot(points, points)
    for band in batches(points, "Comparing", BAND):
        distances = np.vecdot(band, band)[:, None] + squares[:pairs] - 2 * band @ points[:pairs].T
        yield np.exp(-GAMMA / len(halves) * np.maximum(distances, 0))
