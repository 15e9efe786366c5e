"""Ferrone and Zanzotto's linear models: ADD, RADD, FADD and RFADD.

Each gives a tree the vector Σ M w over its substructures, where w is a word's vector and M stands
for its place. So the dot product of two such vectors is a convolution kernel, as `terms` shows.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from treekernels.kernels.algebra import Kernel
from treekernels.kernels.checks import require_number, tree_list
from treekernels.kernels.learnt_operators import FullAdditive
from treekernels.kernels.vector_kernel import VectorKernel
from treekernels.space.word_space import WordSpace, require_space
from treekernels.trees.forms import form_of
from treekernels.trees.phrases import Link, links_of
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError


class Term(NamedTuple):
    """A substructure of each tree, and the dot product of their vectors."""

    first: str
    second: str
    value: float


class Substructure(NamedTuple):
    name: str
    node: int
    vector: np.ndarray


@dataclass(frozen=True)
class Composition(Kernel):
    """Base class of the kernels that compose a vector for each substructure, and add them up."""

    space: WordSpace
    _: KW_ONLY
    normalize: bool = True

    _WANTS_WORD_ORDER: ClassVar[bool] = True

    def __post_init__(self) -> None:
        require_space(self.space)

    def terms(self, first: Tree, second: Tree) -> list[Term]:
        """Split the kernel of two trees among the pairs of their substructures.

        Parameters
        ----------
        first, second : Tree

        Returns
        -------
        list of (first, second, value)
            The names of two substructures, and their share of the kernel. `RFADD` has an example.
        """
        (rows, _, x), (columns, _, y) = map(self._scaled, tree_list([first, second], "trees"))
        values = np.ndenumerate(self._products(x, y))
        return [Term(rows[i], columns[j], float(value)) for (i, j), value in values]

    def _scaled(self, tree: Tree) -> tuple[Sequence[str], Sequence[int], np.ndarray]:
        """The names, nodes and vectors of a tree's substructures, as they enter the kernel."""
        names, nodes, vectors = zip(*self._of_sentences(tree), strict=True)
        return (
            names,
            nodes,
            self._normalised(np.array(vectors)) if self.normalize else np.array(vectors),
        )

    def _normalised(self, vectors: np.ndarray) -> np.ndarray:
        """Scale a tree's vectors so that its kernel with itself is 1, unless that is 0."""
        return vectors / (np.linalg.norm(vectors.sum(axis=0, dtype=float)) or np.inf)

    def _products(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return x @ y.T

    def _links(self, tree: Tree) -> list[Link]:
        """Read a tree's dependencies, or raise if its form lacks what the model needs."""
        return links_of(tree)

    @abstractmethod
    def _substructures(self, links: list[Link]) -> Iterator[Substructure]: ...

    def _of_sentences(self, tree: Tree) -> Iterator[Substructure]:
        """Yield the substructures of each sentence, with the numbers of their nodes in `tree`."""
        sentences = tree.sentences()
        start = tree.size - sum(each.size for each in sentences)
        for sentence in sentences:
            for part in self._substructures(self._links(sentence)):
                yield part._replace(node=start + part.node)
            start += sentence.size

    def _word(self, link: Link) -> np.ndarray:
        vector = self.space.get(link.key)
        return np.zeros(self.space.dim, np.float32) if vector is None else vector


class VectorComposition(Composition, VectorKernel):
    """Base class of those whose sum is as long as a word's vector."""

    def _vector(self, links: list[Link]) -> np.ndarray:
        return np.sum([part.vector for part in self._substructures(links)], axis=0)

    @property
    def _dim(self) -> int:
        return self.space.dim

    def _raw_vectors(self, trees: Sequence[Tree]) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):  # the caller names the tree
            links = (map(self._links, tree.sentences()) for tree in trees)
            return np.array([sum(map(self._vector, own)) for own in links], np.float32)

    def _node_vectors(self, tree: Tree) -> np.ndarray:
        vectors = np.zeros((tree.size, self._dim))
        for part in self._of_sentences(tree):
            vectors[part.node] += part.vector
        return vectors


@dataclass(frozen=True)
class ADD(VectorComposition):
    """The additive model: (1 - alpha) a1 + alpha a2 for two words.

    For more words, the weights run evenly from 1 - alpha to alpha.

    Parameters
    ----------
    space : WordSpace
        The source of word vectors.
    alpha : float, default=0.5
        The last word's weight. Unequal weights need GRCT or CGRCT, which keep the words' order.
    normalize : bool, default=True
        Give the cosine of two trees' vectors, and not their dot product.

    Examples
    --------
    >>> space = WordSpace(["eat", "fish"], [[1, 0], [0, 1]])
    >>> ADD(space, normalize=False).vectors([Tree.parse("(LEX##eat(LEX##fish))")])
    array([[0.5, 0.5]], dtype=float32)
    """

    alpha: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("alpha", self.alpha, most=1)

    def _links(self, tree: Tree) -> list[Link]:
        links = links_of(tree)
        if form_of(tree) not in ("grct", "cgrct") and np.ptp(self._weights(len(links))):
            raise InputError("these weights need the words' order, which only GRCT and CGRCT keep")
        return links

    def _weights(self, words: int) -> np.ndarray:
        """The weight of each word of a text with so many, in sentence order."""
        return np.linspace(1 - self.alpha, self.alpha, words) if words > 1 else np.ones(1)

    def _substructures(self, links: list[Link]) -> Iterator[Substructure]:
        for weight, link in zip(self._weights(len(links)), _in_sentence_order(links), strict=True):
            yield Substructure(f"{weight:.4g} {link.key}", link.node, weight * self._word(link))


class RADD(ADD):
    """The recursive additive model: (1 - alpha) x1 + alpha RADD(x2 ... xn), and RADD(xn) = xn.

    Parameters
    ----------
    space, alpha, normalize
        As in `ADD`.

    Examples
    --------
    >>> space = WordSpace(["eat", "fish"], [[1, 0], [0, 1]])
    >>> tree = Tree.parse("(SYNT##root(POS##VB(LEX##eat))(SYNT##dobj(POS##NN(LEX##fish))))")
    >>> RADD(space, alpha=0.25, normalize=False).vectors([tree])
    array([[0.75, 0.25]], dtype=float32)
    """

    def _weights(self, words: int) -> np.ndarray:
        weights = float(self.alpha) ** np.arange(words)
        weights[:-1] *= 1 - self.alpha
        return weights

    def _vector(self, links: list[Link]) -> np.ndarray:
        *earlier, rest = map(self._word, _in_sentence_order(links))
        for word in reversed(earlier):
            rest = (1 - self.alpha) * word + self.alpha * rest
        return rest


@dataclass(frozen=True)
class FADD(VectorComposition):
    """The full additive model: A_R head + B_R modifier, summed over a tree's dependencies.

    A lone word is its own vector.

    Parameters
    ----------
    matrices : FullAdditive
        A_R and B_R for each relation R.
    space, normalize
        As in `ADD`.

    Examples
    --------
    >>> space, same = WordSpace(["eat", "fish"], [[1, 0], [0, 1]]), np.eye(2)
    >>> model = FADD(space, FullAdditive({}, fallback=(same, 2 * same)), normalize=False)
    >>> model.vectors([Tree.parse("(LEX##eat(LEX##fish(SYNT##dobj)))")])
    array([[1., 2.]], dtype=float32)
    """

    matrices: FullAdditive

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.matrices, FullAdditive):
            raise TypeError(f"matrices must be a FullAdditive, not {type(self.matrices).__name__}")
        self.matrices._check_space(self.space)

    def _links(self, tree: Tree) -> list[Link]:
        links = links_of(tree)
        if not all(link.relation for link in links[1:]):
            raise InputError("the matrices need each link's relation, which LOCT lacks")
        return links

    def _chains(self, links: list[Link]) -> Iterator[tuple[list[tuple[str, str]], Link]]:
        """Yield each substructure's matrices, innermost first, as (letter, relation), and word."""
        for link in links:
            if link.head is not None:
                yield [("A", link.relation)], links[link.head]
                yield [("B", link.relation)], link

    def _substructures(self, links: list[Link]) -> Iterator[Substructure]:
        for chain, link in list(self._chains(links)) or [([], links[0])]:
            vector = self._word(link)
            for letter, relation in chain:
                vector = self.matrices.matrices(relation)["AB".index(letter)] @ vector
            name = " ".join([*("_".join(step) for step in reversed(chain)), link.key])
            yield Substructure(name, link.node, vector)


class RFADD(FADD):
    """The recursive full additive model: A_R head + B_R RFADD(dependent), summed over dependents.

    A word without dependents is its own vector.

    Parameters
    ----------
    space, matrices, normalize
        As in `FADD`.

    Examples
    --------
    >>> space, same = WordSpace(["eat", "fish"], [[1, 0], [0, 1]]), np.eye(2)
    >>> model = RFADD(space, FullAdditive({}, fallback=(same, 2 * same)), normalize=False)
    >>> tree = Tree.parse("(LEX##eat(LEX##fish(SYNT##dobj)))")
    >>> model.terms(tree, tree)[-1]
    Term(first='B_dobj fish', second='B_dobj fish', value=4.0)
    """

    def _chains(self, links: list[Link]) -> Iterator[tuple[list[tuple[str, str]], Link]]:
        heads = {link.head for link in links}
        above: list[list[tuple[str, str]]] = []  # for each word, the B of each link to the root
        for index, link in enumerate(links):
            above.append([] if link.head is None else [("B", link.relation), *above[link.head]])
            if link.head is not None:
                yield [("A", link.relation), *above[link.head]], links[link.head]
            if index not in heads:
                yield above[index], link

    def _vector(self, links: list[Link]) -> np.ndarray:
        words = list(map(self._word, links))
        sums: dict[int, np.ndarray] = {}
        for index, link in reversed(list(enumerate(links))):
            if link.head is not None:
                linked = self.matrices(
                    words[link.head], sums.get(index, words[index]), link.relation
                )
                sums[link.head] = sums.get(link.head, 0) + linked
        return sums.get(0, words[0])


def _in_sentence_order(links: list[Link]) -> list[Link]:
    return sorted(links, key=lambda link: link.node)
