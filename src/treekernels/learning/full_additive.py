"""Learning composition's matrices by ridge regression, from words' vectors to their phrase's.

Each fit corrects a simpler one, which is what its penalty pulls it towards: the best weighted sum,
then one A and B for all relations, each frequent relation's own, and last each word's lexical
function.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np
from sklearn.linear_model import RidgeCV

from treekernels.data.groups import numbered, rows_by_key
from treekernels.kernels.learnt_operators import (
    Dependency,
    FullAdditive,
    LexicalFunction,
    functor_and_argument,
)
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
FEWEST_ARGUMENTS = 5  # of a word that gets a function; rarer ones hardly help on held-out phrases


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
    links, groups = [p[:3] for p in phrases], [p.lemmas for p in phrases]
    with one_blas_thread():
        matrices, errors = learn_matrices(links, words, truth, groups, **fitting)
    matrices._probes = {key: vectors[key].tolist() for key in islice(vectors, 5)}
    matrices._save(path, errors=errors)


def learn_matrices(
    links: Sequence[Dependency],
    words: np.ndarray,
    phrases: np.ndarray,
    groups: Sequence[str],
    *,
    min_phrases: int,
    seed: int,
) -> tuple[LexicalFunction, list[dict[str, Any]]]:
    """Fit the matrices to all phrases, and tabulate the held-out errors of a second fit.

    `words` has a head's vector and then its modifier's in each row. A group is held out as one.
    """
    if len(set(groups)) < FEWEST:
        raise InputError(
            f"the corpus has {len(set(groups))} frequent phrases, too few to learn from; raise "
            "full_additive.sentences or lower full_additive.min_count"
        )
    table, held = np.array(links), plain_folds(numbered(groups), FOLDS, seed) == 0
    names = table[:, 0]
    counts = Counter(names.tolist()).most_common()
    frequent = [name for name, count in counts if count >= min_phrases]
    weighted, full, lexical = _fit(table[~held], words[~held], phrases[~held], frequent)
    heads, modifiers = np.hsplit(words[held], 2)
    guesses = {
        "ADD": heads + modifiers,
        "weighted sum": words[held] @ weighted.T,
        "FADD": full._rows(heads, modifiers, table[held].tolist()),
        "lexical function": lexical._rows(heads, modifiers, table[held].tolist()),
    }
    errors = {model: 1 - np.vecdot(unit_rows(x), phrases[held]) for model, x in guesses.items()}
    parts = {"(all)": np.ones(len(names), bool), "(fallback)": ~np.isin(names, frequent)}
    by_relation = [
        {"relation": name, "phrases": int(rows.sum())}
        | {model: float(error[rows[held]].mean()) for model, error in errors.items()}
        for name, rows in (parts | {name: names == name for name in frequent}).items()
        if rows[held].any()
    ]
    return _fit(table, words, phrases, frequent)[2], by_relation


def _fit(
    links: np.ndarray, words: np.ndarray, phrases: np.ndarray, frequent: Sequence[str]
) -> tuple[np.ndarray, FullAdditive, LexicalFunction]:
    """Fit the best weighted sum, as [A B], and the matrices that correct it in turn."""
    sides = np.column_stack([side.ravel() for side in np.hsplit(words, 2)])
    weighted = np.kron(np.linalg.lstsq(sides, phrases.ravel())[0], np.eye(phrases.shape[1]))

    def corrected(prior: np.ndarray, rows: Any) -> np.ndarray:
        x, y = words[rows].astype(float), phrases[rows]
        return prior + _ridge(x, y - x @ prior.T) if len(x) > 1 else prior

    def pair(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return matrix[:, : len(matrix)], matrix[:, len(matrix) :]

    shared = corrected(weighted, slice(None))
    matrices = {name: pair(corrected(shared, links[:, 0] == name)) for name in frequent}
    full = FullAdditive(matrices, pair(shared))
    return weighted, full, _lexical_functions(links.tolist(), words, phrases, full)


def _lexical_functions(
    links: list[Dependency], words: np.ndarray, phrases: np.ndarray, base: FullAdditive
) -> LexicalFunction:
    """Fit a word's matrix in a relation to what the `base` leaves of its phrases' vectors."""
    heads, modifiers = np.hsplit(words, 2)
    rest, functions = phrases - base._rows(heads, modifiers, links), {}
    functors, arguments = zip(*map(functor_and_argument, links, heads, modifiers), strict=True)
    with_ones = np.column_stack([arguments, np.ones(len(links))])
    for rows in rows_by_key(functors):
        if len(rows) >= FEWEST_ARGUMENTS:
            basis = np.linalg.qr(with_ones[rows].T)[0]  # the matrix is zero outside their span
            matrix = _ridge(with_ones[rows] @ basis, rest[rows])
            functions[functors[rows[0]]] = matrix.T, basis.T
    return LexicalFunction(functions, base)


def _ridge(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return RidgeCV(PENALTIES, fit_intercept=False).fit(x, y).coef_
