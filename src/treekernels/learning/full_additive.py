"""Learning the matrices A_R and B_R by ridge regression, from words' vectors to their phrase's.

Each fit corrects a simpler one, which is what its penalty pulls it towards: the best weighted sum,
then one A and B for all relations, and then each frequent relation's own.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np
from sklearn.linear_model import RidgeCV

from treekernels.data.groups import numbered
from treekernels.kernels.operators import FullAdditive
from treekernels.learning.validation import plain_folds
from treekernels.space.build import Folding
from treekernels.space.corpus import Corpus
from treekernels.space.phrase_vectors import phrase_vectors, phrases_in
from treekernels.space.word_space import WordSpace
from treekernels.trees.sentence import Sentence
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.threads import one_blas_thread
from treekernels.utils.vectors import unit_rows

PENALTIES = (0.1, 0.3, 1, 3, 10, 30, 100)  # chosen by leaving one phrase out
FOLDS = 5  # one of which is held out for the errors
FEWEST = 10  # phrases


def write_matrices(
    path: StrPath,
    parses: Iterable[Sentence],
    corpus: StrPath,
    space: StrPath,
    *,
    collapsed: bool,
    window: int,
    min_count: int,
    **fitting: int,
) -> None:
    """Learn from the phrases of a parsed sample, and from their contexts in the whole corpus."""
    vectors, seen = WordSpace.load(space), phrases_in(parses, collapsed)
    phrases, truth = phrase_vectors(
        seen, Corpus(corpus), vectors, Folding.load(space), window=window, min_count=min_count
    )
    words = np.array([np.append(vectors[p.head], vectors[p.modifier]) for p in phrases])
    relations, groups = [p.relation for p in phrases], [p.lemmas for p in phrases]
    with one_blas_thread():
        matrices, errors = learn_matrices(relations, words, truth, groups, **fitting)
    matrices._probes = {key: vectors[key].tolist() for key in islice(vectors, 5)}
    matrices._save(path, errors=errors)


def learn_matrices(
    relations: Sequence[str],
    words: np.ndarray,
    phrases: np.ndarray,
    groups: Sequence[str],
    *,
    min_phrases: int,
    seed: int,
) -> tuple[FullAdditive, list[dict[str, Any]]]:
    """Fit the matrices to all phrases, and tabulate the held-out errors of a second fit.

    `words` has a head's vector and then its modifier's in each row. A group is held out as one.
    """
    if len(set(groups)) < FEWEST:
        raise InputError(
            f"the corpus has {len(set(groups))} frequent phrases, too few to learn from; raise "
            "full_additive.sentences or lower full_additive.min_count"
        )
    names, held = np.array(relations), plain_folds(numbered(groups), FOLDS, seed) == 0
    frequent = [name for name, count in Counter(relations).most_common() if count >= min_phrases]
    weighted, trial = _fit(names[~held], words[~held], phrases[~held], frequent)
    heads, modifiers = np.hsplit(words[held], 2)
    guesses = {
        "ADD": heads + modifiers,
        "weighted sum": words[held] @ weighted.T,
        "FADD": trial._rows(heads, modifiers, names[held].tolist()),
    }
    errors = {model: 1 - np.vecdot(unit_rows(x), phrases[held]) for model, x in guesses.items()}
    parts = {"(all)": np.ones(len(names), bool), "(fallback)": ~np.isin(names, frequent)}
    table = [
        {"relation": name, "phrases": int(rows.sum())}
        | {model: float(error[rows[held]].mean()) for model, error in errors.items()}
        for name, rows in (parts | {name: names == name for name in frequent}).items()
        if rows[held].any()
    ]
    return _fit(names, words, phrases, frequent)[1], table


def _fit(
    names: np.ndarray, words: np.ndarray, phrases: np.ndarray, frequent: Sequence[str]
) -> tuple[np.ndarray, FullAdditive]:
    """Fit the best weighted sum, as [A B], and the matrices that correct it."""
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
    matrices = {name: pair(corrected(shared, names == name)) for name in frequent}
    return weighted, FullAdditive(matrices, pair(shared))
