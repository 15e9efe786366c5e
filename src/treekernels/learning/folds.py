"""Folds that keep each group whole, and spread each class evenly.

They are those of scikit-learn's shuffled StratifiedGroupKFold, which takes seconds for a few
thousand rows since it tries one fold at a time.
"""

from collections.abc import Sequence

import numpy as np


def stratified_folds(own: np.ndarray, groups: Sequence[int], count: int, seed: int) -> np.ndarray:
    """Each row's fold, given its class and its group. All three are numbered from 0 without gaps.

    The most lopsided groups choose first, and each takes the fold that leaves the classes' shares
    of the folds most even.
    """
    contents = np.zeros((max(groups) + 1, own.max() + 1))
    np.add.at(contents, (np.array(groups), own), 1)
    order = np.random.RandomState(seed).permutation(len(contents))
    order = order[np.argsort(-contents[order].std(axis=1), kind="stable")]
    sizes, into = np.bincount(own), np.eye(count)[:, :, None]
    filled, fold = np.zeros((count, len(sizes))), np.empty(len(contents), int)
    for group in order:
        spreads = ((filled + into * contents[group]) / sizes).std(axis=1).mean(axis=1)
        fold[group] = _evenest(spreads.tolist(), filled.sum(axis=1).tolist())
        filled[fold[group]] += contents[group]
    return np.unique(fold[list(groups)], return_inverse=True)[1]


def _evenest(spreads: list[float], rows: list[float]) -> int:
    """The fold with the least spread. One that is as good within rounding wins if it is smaller."""
    best = 0
    for fold, spread in enumerate(spreads):
        tied = spread - spreads[best] <= 1e-8 + 1e-5 * spreads[best]
        if spread < spreads[best] or tied and rows[fold] < rows[best]:
            best = fold
    return best
