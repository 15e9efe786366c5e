"""Which words of two texts matched under some kernels."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from treekernels.explain.words import node_shares, word_places
from treekernels.kernels.algebra import Kernel
from treekernels.trees.tokens import Span
from treekernels.trees.tree import Tree

WEAKEST = 0.25  # of the strongest match
Compared = tuple[Kernel, Tree, Tree]  # a kernel, such as `0.5 * PTK()`, and the two texts' trees


class WordMatch(NamedTuple):
    strength: float  # how much of the kernels' summed value these two words give
    first: Span  # where each stands in its text
    second: Span


def matched_words(first: str, second: str, compared: Iterable[Compared]) -> list[WordMatch]:
    """The words that match, one to one and the strongest first, without the weak ones.

    A kernel that sees only whole texts, such as a user's own, matches none.

    >>> from treekernels import PTK
    >>> a, b = Tree.parse("(S (N dogs) (V bark))"), Tree.parse("(X (A loud) (N dogs))")
    >>> [match[1:] for match in matched_words("dogs bark", "loud dogs", [(PTK(), a, b)])]
    [((0, 4), (5, 9))]
    """
    from scipy.optimize import linear_sum_assignment

    values = word_pair_values(first, second, compared)
    own, theirs, least = word_places(first), word_places(second), WEAKEST * values.max(initial=0)
    matches = [
        WordMatch(float(values[row, column]), own[row], theirs[column])
        for row, column in zip(*linear_sum_assignment(values, maximize=True), strict=True)
        if values[row, column] > least
    ]
    return sorted(matches, key=lambda match: -match.strength)


def word_pair_values(first: str, second: str, compared: Iterable[Compared]) -> np.ndarray:
    """The kernels' summed value, split among the first text's words and the second's."""
    values = np.zeros((len(word_places(first)), len(word_places(second))))
    for kernel, a, b in compared:
        values += node_shares(a, first) @ kernel._by_node_pair(a, b) @ node_shares(b, second).T
    return values
