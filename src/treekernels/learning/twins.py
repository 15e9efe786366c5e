"""Rows that a model cannot tell apart, though their labels differ."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from treekernels.learning.search import Targets

DIRECTIONS, DIGITS = 4, 4


def conflicting_duplicates(values: Iterable[np.ndarray], targets: Targets) -> list[list[int]]:
    """Each set of rows with the same values and several labels. Scores may well differ.

    Equal rows agree along a few random directions, which spares comparing each two.
    """
    count, random = len(targets.gold) - targets.names, np.random.default_rng(0)
    if targets.scored:
        return []
    prints = np.hstack(
        [own[:count] @ random.standard_normal((own.shape[1], DIRECTIONS), "f4") for own in values]
    )
    sizes, alike = abs(prints).max(axis=0), defaultdict(list)
    for row, key in enumerate((prints / np.where(sizes, sizes, 1)).round(DIGITS).tolist()):
        alike[tuple(key)].append(row)
    return [rows for rows in alike.values() if len(set(targets.gold[rows])) > 1]
