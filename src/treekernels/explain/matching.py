"""Which words of two texts matched under some kernels."""

from collections.abc import Iterable
from dataclasses import replace
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from treekernels.explain.words import node_shares, word_places
from treekernels.kernels.algebra import Kernel, KernelProduct, KernelSum, Scaled
from treekernels.kernels.engine.tiled import TiledKernel
from treekernels.kernels.ngrams import SparseKernel
from treekernels.kernels.pooled import Pooled, SpanMeans
from treekernels.kernels.vector_kernel import VectorKernel
from treekernels.trees.pruning import parents_of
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
        values += node_shares(a, first) @ _by_node_pair(kernel, a, b) @ node_shares(b, second).T
    return values


@singledispatch
def _by_node_pair(kernel: Kernel, a: Tree, b: Tree) -> np.ndarray:
    """K(a, b), split among `a.nodes()` and `b.nodes()`."""
    return np.zeros((a.size, b.size))


@_by_node_pair.register
def _(kernel: TiledKernel, a: Tree, b: Tree) -> np.ndarray:
    """Δ: a node of b gives what its subtree does, less what its children's do."""
    subtrees = [replace(node, context=b.context) for node in b.nodes()]
    unnormalised: Any = replace(kernel, normalize=False)  # type: ignore[type-var]
    whole = unnormalised._by_node(a, subtrees)[:-1].T
    delta, parents = whole.copy(), parents_of([len(node.children) for node in subtrees])
    np.subtract.at(delta, parents[1:], whole[1:])
    return _scaled_to(delta.T, kernel.paired([a], [b])[0])


@_by_node_pair.register
def _(kernel: SparseKernel, a: Tree, b: Tree) -> np.ndarray:
    own, theirs = kernel._node_vectors(a), kernel._node_vectors(b)
    return np.array([[sum(x[t] * y[t] for t in x.keys() & y) for y in theirs] for x in own], float)


@_by_node_pair.register
def _(kernel: VectorKernel, a: Tree, b: Tree) -> np.ndarray:
    return kernel._vector_by_node(a)[:-1] @ kernel._vector_by_node(b)[:-1].T


@_by_node_pair.register
def _(kernel: Pooled, a: Tree, b: Tree) -> np.ndarray:
    cosines = kernel._node_vectors(a) @ kernel._node_vectors(b).T
    return _of_cosines(kernel, cosines)


@_by_node_pair.register
def _(kernel: SpanMeans, a: Tree, b: Tree) -> np.ndarray:
    (roles, words), (others, theirs) = map(kernel._terms, (a, b), kernel.space._vectors([a, b]))
    cosines = roles.T @ others * (words @ theirs.T)
    return _of_cosines(kernel, cosines)


@_by_node_pair.register
def _(kernel: KernelSum | Scaled, a: Tree, b: Tree) -> np.ndarray:
    return kernel._combine(_by_node_pair(part, a, b) for part in kernel._parts())


@_by_node_pair.register
def _(kernel: KernelProduct, a: Tree, b: Tree) -> np.ndarray:
    """Each factor's nodes share half of the product."""
    half = kernel.paired([a], [b])[0] / 2
    first, second = (_scaled_to(_by_node_pair(part, a, b), half) for part in kernel._parts())
    return first + second


def _scaled_to(values: np.ndarray, total: float) -> np.ndarray:
    return values * (total / (values.sum() or np.inf))


def _of_cosines(kernel: Pooled, cosines: np.ndarray) -> np.ndarray:
    return kernel._above_floor(cosines.reshape(-1, 1)).reshape(cosines.shape)
