"""Learning the matrices A_R and B_R by ridge regression, from words' vectors to their phrase's.

Each fit corrects a simpler one, which is what its penalty pulls it towards: the best weighted sum,
then one A and B for all relations, and then each frequent relation's own.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import RidgeCV

from treekernels.kernels.composition.full_additive import FullAdditive
from treekernels.learning.search import plain_folds
from treekernels.utils.errors import InputError
from treekernels.utils.vectors import unit_rows

PENALTIES = (0.1, 0.3, 1, 3, 10, 30, 100)  # chosen by leaving one phrase out
FOLDS = 5  # one of which is held out for the errors
FEWEST = 10


def learn_matrices(
    relations: Sequence[str],
    words: np.ndarray,
    phrases: np.ndarray,
    groups: Sequence[str],
    *,
    min_phrases: int,
    seed: int,
) -> tuple[FullAdditive, list[dict[str, Any]]]:
    """The matrices from all rows, and the errors on held-out rows of those from the others.

    `words` has a head's vector and then its modifier's in each row. A group is held out as one.
    """
    if len(set(groups)) < FEWEST:
        raise InputError(
            f"the corpus has {len(set(groups))} frequent phrases, too few to learn from; raise "
            "full_additive.sentences or lower full_additive.min_count"
        )
    names, held = np.array(relations), plain_folds(groups, FOLDS, seed) == 0
    own = [name for name, count in Counter(relations).most_common() if count >= min_phrases]
    weighted, trial = _fit(names[~held], words[~held], phrases[~held], own)
    heads, modifiers = np.hsplit(words[held], 2)
    guesses = {
        "ADD": heads + modifiers,
        "weighted sum": words[held] @ weighted.T,
        "FADD": trial._rows(heads, modifiers, names[held].tolist()),
    }
    errors = {model: 1 - np.vecdot(unit_rows(x), phrases[held]) for model, x in guesses.items()}
    parts = {"(all)": np.ones(len(names), bool), "(fallback)": ~np.isin(names, own)}
    table = [
        {"relation": name, "phrases": int(rows.sum())}
        | {model: float(error[rows[held]].mean()) for model, error in errors.items()}
        for name, rows in (parts | {name: names == name for name in own}).items()
        if rows[held].any()
    ]
    return _fit(names, words, phrases, own)[1], table


def _fit(
    names: np.ndarray, words: np.ndarray, phrases: np.ndarray, own: Sequence[str]
) -> tuple[np.ndarray, FullAdditive]:
    """The first result is the best weighted sum, as [A B]."""
    sides = np.column_stack([side.ravel() for side in np.hsplit(words, 2)])
    weighted = np.kron(np.linalg.lstsq(sides, phrases.ravel())[0], np.eye(phrases.shape[1]))

    def corrected(prior: np.ndarray, rows: Any) -> np.ndarray:
        x, y = words[rows].astype(float), phrases[rows]
        if len(x) < 2:
            return prior
        return prior + RidgeCV(PENALTIES, fit_intercept=False).fit(x, y - x @ prior.T).coef_

    def pair(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return matrix[:, : len(matrix)], matrix[:, len(matrix) :]

    shared = corrected(weighted, slice(None))
    matrices = {name: pair(corrected(shared, names == name)) for name in own}
    return weighted, FullAdditive(matrices, pair(shared))
