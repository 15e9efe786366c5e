"""The multiplicative model, the tensor product and the lexical function, as sentence kernels.

Each is defined for two words. Like FADD, it is summed over a tree's dependencies, so the kernel is
a sum over pairs of dependencies, as `terms` shows.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from treekernels.kernels.algebra import Prepared
from treekernels.kernels.checks import paired_lists
from treekernels.kernels.learnt_operators import LexicalFunction
from treekernels.kernels.linear_models import FADD, Composition, Substructure, VectorComposition
from treekernels.kernels.operators import tensor_products
from treekernels.trees.phrases import Link
from treekernels.trees.tree import Tree

AT_ONCE = 2**24  # pairs of dependencies


def _dependencies(links: list[Link]) -> list[tuple[Link, Link]]:
    """Each head with each of its modifiers."""
    return [(links[link.head], link) for link in links if link.head is not None]


class MULT(VectorComposition):
    """The multiplicative model: head * modifier, element by element, summed over dependencies.

    A lone word is its own vector.

    Parameters
    ----------
    space, normalize
        As in `ADD`.

    Examples
    --------
    >>> from treekernels import WordSpace
    >>> model = MULT(WordSpace(["eat", "fish"], [[0.8, 0.6], [0, 1]]), normalize=False)
    >>> model.vectors([Tree.parse("(LEX##eat(LEX##fish))")])
    array([[0. , 0.6]], dtype=float32)
    """

    def _substructures(self, links: list[Link]) -> Iterator[Substructure]:
        for head, link in _dependencies(links):
            vector = self._word(head) * self._word(link)
            yield Substructure(f"{head.key} ⊙ {link.key}", link.node, vector)
        if len(links) == 1:
            yield Substructure(links[0].key, links[0].node, self._word(links[0]))


@dataclass(frozen=True)
class LEXFUNC(FADD):
    """The lexical function model: one word's matrix times the other, summed over dependencies.

    A lone word is its own vector.

    Parameters
    ----------
    matrices : LexicalFunction
    space, normalize
        As in `ADD`.

    Examples
    --------
    >>> from treekernels import FullAdditive, WordSpace
    >>> space, zero = WordSpace(["eat", "fish"], [[1, 0], [0, 1]]), np.zeros((2, 2))
    >>> eat = np.eye(2), [[0, 3, 0], [0, 0, 1]]
    >>> functions = LexicalFunction({("dobj", "eat"): eat}, FullAdditive({}, (zero, zero)))
    >>> tree = Tree.parse("(LEX##eat(LEX##fish(SYNT##dobj)))")
    >>> LEXFUNC(space, functions, normalize=False).terms(tree, tree)
    [Term(first='dobj(eat, fish)', second='dobj(eat, fish)', value=10.0)]
    """

    matrices: LexicalFunction

    def __post_init__(self) -> None:
        if not isinstance(self.matrices, LexicalFunction):
            raise TypeError(f"matrices must be a LexicalFunction, not {self.matrices!r:.60}")
        super().__post_init__()

    def _substructures(self, links: list[Link]) -> Iterator[Substructure]:
        for head, link in _dependencies(links):
            names = link.relation, head.key, link.key
            vector = self.matrices(self._word(head), self._word(link), *names)
            yield Substructure("{}({}, {})".format(*names), link.node, vector)
        if len(links) == 1:
            yield from super()._substructures(links)


class _Tensors(NamedTuple):
    """Some dependencies, and the trees or the nodes whose values they add up to."""

    factors: np.ndarray  # a row for each
    owners: Any  # sparse, of shape (trees or nodes, dependencies)

    @classmethod
    def of(cls, factors: np.ndarray, owner: Any, owners: int) -> _Tensors:
        from scipy.sparse import csc_array

        ones, each = np.ones(len(factors), np.float32), np.arange(len(factors) + 1)
        return cls(factors, csc_array((ones, owner, each), (owners, len(factors))))

    def dot(self, other: _Tensors) -> np.ndarray:
        total = np.zeros((self.owners.shape[0], other.owners.shape[0]))
        for top in range(0, len(self.factors), step := max(AT_ONCE // len(other.factors), 1)):
            products = tensor_products(other.factors, self.factors[top : top + step])
            total += self.owners[:, top : top + step] @ (other.owners @ products).T
        return total


class TENSOR(Prepared, Composition):
    """The tensor product model: head ⊗ modifier, summed over dependencies.

    Two dependencies give their heads' cosine times their modifiers', so the kernel needs no vector
    of dim² numbers, and has no `vectors`. A lone word is its own modifier.

    Parameters
    ----------
    space, normalize
        As in `ADD`.

    Examples
    --------
    >>> from treekernels import WordSpace
    >>> model = TENSOR(WordSpace(["feed", "cat", "dog"], [[0, 0, 1], [1, 0, 0], [0.8, 0.6, 0]]))
    >>> texts = "(LEX##feed(LEX##cat))", "(LEX##feed(LEX##dog))", "(LEX##cat(LEX##feed))"
    >>> model([Tree.parse(texts[0])], map(Tree.parse, texts)).round(2)
    array([[1. , 0.8, 0. ]])
    """

    def _substructures(self, links: list[Link]) -> Iterator[Substructure]:
        for head, link in _dependencies(links) or [(links[0], links[0])]:
            factors = np.append(self._word(head), self._word(link))
            yield Substructure(f"{head.key} ⊗ {link.key}", link.node, factors)

    def _normalised(self, vectors: np.ndarray) -> np.ndarray:
        return vectors / (float(np.linalg.norm(_tensor(vectors))) ** 0.5 or np.inf)

    def _products(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return tensor_products(x, y)

    def _prepare(self, y: Sequence[Tree]) -> _Tensors:
        each = [self._scaled(tree)[2] for tree in y]
        return _Tensors.of(np.vstack(each), np.arange(len(y)).repeat(list(map(len, each))), len(y))

    def _compare(self, prepared: _Tensors, x: Sequence[Tree]) -> np.ndarray:
        return self._prepare(x).dot(prepared)

    def __call__(self, X: Iterable[Tree], Y: Iterable[Tree] | None = None) -> np.ndarray:
        values = super().__call__(X, Y)
        return (values + values.T) / 2 if Y is None else values  # rounding sets the halves apart

    def paired(self, X: Iterable[Tree], Y: Iterable[Tree]) -> np.ndarray:
        x, y = ((_tensor(self._scaled(tree)[2]) for tree in own) for own in paired_lists(X, Y))
        return np.array(list(map(np.vdot, x, y)), float)

    def _of_nodes(self, tree: Tree) -> _Tensors:
        _, nodes, factors = self._scaled(tree)
        return _Tensors.of(factors, nodes, tree.size)

    def _by_node(self, prepared: _Tensors, tree: Tree) -> np.ndarray:
        return np.pad(self._of_nodes(tree).dot(prepared), ((0, 1), (0, 0)))

    def _by_node_pair(self, a: Tree, b: Tree) -> np.ndarray:
        return self._of_nodes(a).dot(self._of_nodes(b))


def _tensor(factors: np.ndarray) -> np.ndarray:
    """Add up the tensors of a tree's dependencies, in a time that is linear in their number."""
    heads, modifiers = np.hsplit(factors, 2)
    return heads.T @ modifiers
