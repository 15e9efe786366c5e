"""The operators whose matrices are learnt from a corpus: full additive, and lexical functions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from treekernels.space.word_space import WordSpace
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.store import Format

FORMAT = Format("full additive matrices", 1)

# The same relation in the schemes of Universal Dependencies, spaCy and old Stanford parsers.
_SYNONYMS = {"obj": "dobj", "dobj": "obj", "nn": "compound", "compound": "nn"}
# Here the modifier is the function, as an adjective is of its noun. Elsewhere the head is.
_MODIFYING = {"amod", "advmod", "compound", "nn", "nmod", "nummod", "num", "poss", "det", "predet"}
_MODIFYING |= {"aux", "auxpass", "cop", "neg", "mark", "prt"}

MatrixPair = tuple[ArrayLike, ArrayLike]
Dependency = tuple[str, str, str]  # a relation, and the keys of its head and its modifier
Functor = tuple[str, str]  # a relation, and the key of the word that is a function in it


class FullAdditive:
    """Composition by A_R head + B_R modifier, with two square matrices for each relation R.

    Parameters
    ----------
    relations : mapping of str to (A, B)
        Each relation's matrices, of shape (dim, dim).
    fallback : (A, B)
        The matrices of every other relation.

    Examples
    --------
    >>> same = np.eye(2)
    >>> compose = FullAdditive({"dobj": (same, 2 * same)}, fallback=(same, same))
    >>> compose(np.array([1.0, 0.0]), np.array([0.0, 1.0]), "dobj")
    array([1., 2.])
    """

    def __init__(self, relations: Mapping[str, MatrixPair], fallback: MatrixPair) -> None:
        pairs = [*relations.values(), fallback]
        shapes = {np.shape(matrix) for pair in pairs for matrix in pair}
        shape = min(shapes, default=())
        if len(shapes) != 1 or shape != shape[:1] * 2 or {len(pair) for pair in pairs} != {2}:
            raise InputError("each relation needs two square matrices, all of one size")
        self._probes: dict[str, list[float]] = {}  # word vectors that identify the fit's space
        self._index = {relation: index for index, relation in enumerate(relations)}
        self._matrices = np.array(pairs, np.float32)
        self._matrices.flags.writeable = False
        if not np.isfinite(self._matrices).all():
            raise InputError("the matrices are not finite")

    @property
    def relations(self) -> list[str]:
        """The relations that have matrices of their own."""
        return list(self._index)

    @property
    def dim(self) -> int:
        """The length of the word vectors that the matrices take."""
        return self._matrices.shape[-1]

    def matrices(self, relation: str) -> tuple[np.ndarray, np.ndarray]:
        """Look up a relation's two matrices.

        Parameters
        ----------
        relation : str
            A relation without matrices of its own gets the fallback's.

        Returns
        -------
        A, B : ndarray of shape (dim, dim)
        """
        name = relation if relation in self._index else _SYNONYMS.get(relation, "")
        a, b = self._matrices[self._index.get(name, -1)]
        return a, b

    def __call__(self, head: np.ndarray, modifier: np.ndarray, relation: str = "") -> np.ndarray:
        a, b = self.matrices(relation)
        return head @ a.T + modifier @ b.T

    def _rows(self, heads: np.ndarray, modifiers: np.ndarray, links: Sequence[Dependency]) -> Any:
        """Compose many pairs, with one product of matrices for each relation."""
        relations = [relation for relation, _, _ in links]
        composed, names = np.empty_like(heads), np.array(relations)
        for relation in set(relations):
            rows = names == relation
            composed[rows] = self(heads[rows], modifiers[rows], relation)
        return composed

    def _check_space(self, space: object) -> None:
        """Refuse any source of word vectors but the space that the matrices were made for."""
        if not isinstance(space, WordSpace):
            raise InputError("the matrices belong to a word space, not to an encoder")
        if (dim := space.dim) != self.dim:
            raise InputError(f"the matrices have {self.dim} dimensions, but the space has {dim}")
        if any(key not in space or space[key] @ v < 0.99 for key, v in self._probes.items()):
            raise InputError("the matrices were learnt in another word space than this one")

    def save(self, path: StrPath) -> None:
        """Write the matrices as a folder that `load` opens.

        Parameters
        ----------
        path : str or Path
            The folder. If it exists, it must be empty or hold matrices, which are replaced.
        """
        self._save(path)

    def _save(self, path: StrPath, **more: Any) -> None:
        info, arrays = self._stored()
        FORMAT.save(path, info | {"probes": self._probes} | more, **arrays)

    def _stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The names and the arrays that `_of_stored` takes."""
        return {"relations": self.relations}, {"matrices": self._matrices}

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Open stored matrices.

        Parameters
        ----------
        path : str or Path
            A folder that `save` or the workflow wrote.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> same = np.eye(2)
        >>> with TemporaryDirectory() as folder:
        ...     FullAdditive({"dobj": (same, same)}, fallback=(same, same)).save(folder)
        ...     FullAdditive.load(folder)
        <FullAdditive of 1 relations, 2 dimensions>
        """
        info, arrays = FORMAT.load(path)
        if issubclass(cls, LexicalFunction) and "factors" not in arrays:
            raise InputError(f"{path}: these matrices have no lexical functions; learn them again")
        try:
            loaded = cls._of_stored(info, arrays)
            loaded._probes = info["probes"]
            return loaded
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{path}: the matrices are damaged") from None

    @classmethod
    def _of_stored(cls, info: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        matrices = arrays["matrices"]
        return cls(dict(zip(info["relations"], matrices[:-1], strict=True)), matrices[-1])

    def __eq__(self, other: Any) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        (info, arrays), (their_info, theirs) = self._stored(), other._stored()
        return info == their_info and all(np.array_equal(arrays[k], theirs[k]) for k in arrays)

    def __deepcopy__(self, _: Any) -> FullAdditive:
        return self  # it cannot change

    def __repr__(self) -> str:
        return f"<FullAdditive of {len(self._index)} relations, {self.dim} dimensions>"


class LexicalFunction(FullAdditive):
    """Baroni and Zamparelli's composition, in which one word is a matrix that acts on the other.

    An adjective or a like modifier acts on its head, and any other head on its dependent. Few words
    have enough phrases to fix a whole matrix, so F [argument, 1] is added to the full additive
    model's vector, which alone serves for the words without an F.

    Parameters
    ----------
    functions : mapping of (relation, key) to (P, Q)
        A word's F in a relation, as P.T @ Q, with P of shape (rank, dim) and Q of (rank, dim + 1).
    base : FullAdditive

    Examples
    --------
    >>> zero = np.zeros((2, 2))
    >>> swap = np.eye(2), [[0, 1, 0], [1, 0, 0]]
    >>> compose = LexicalFunction({("amod", "fake::j"): swap}, FullAdditive({}, (zero, zero)))
    >>> compose(np.array([1.0, 0.0]), np.array([0.6, 0.8]), "amod", "gun::n", "fake::j")
    array([0., 1.])
    """

    def __init__(self, functions: Mapping[Functor, MatrixPair], base: FullAdditive) -> None:
        self._probes, self._index, self._matrices = base._probes, base._index, base._matrices
        factors = [np.empty((0, 2 * self.dim + 1))]
        for p, q in functions.values():
            if np.shape(p)[1:] != (self.dim,) or np.shape(q) != (np.shape(p)[0], self.dim + 1):
                raise InputError(f"a function's factors need {self.dim} and {self.dim + 1} columns")
            factors.append(np.hstack([p, q]))
        self._factors = np.vstack(factors, dtype=np.float32)
        if not np.isfinite(self._factors).all():
            raise InputError("the matrices are not finite")
        ends = np.cumsum(list(map(len, factors))).tolist()
        self._spans = dict(zip(functions, pairwise(ends), strict=True))

    def __call__(
        self,
        head: np.ndarray,
        modifier: np.ndarray,
        relation: str = "",
        head_key: str = "",
        modifier_key: str = "",
    ) -> np.ndarray:
        own = self._applied(head, modifier, (relation, head_key, modifier_key))
        return super().__call__(head, modifier, relation) + own

    def _rows(self, heads: np.ndarray, modifiers: np.ndarray, links: Sequence[Dependency]) -> Any:
        composed = super()._rows(heads, modifiers, links)
        for row, head, modifier, link in zip(composed, heads, modifiers, links, strict=True):
            row += self._applied(head, modifier, link)
        return composed

    def _applied(self, head: np.ndarray, modifier: np.ndarray, link: Dependency) -> Any:
        """F [argument, 1], or 0 if the word has no function in this relation."""
        (relation, key), argument = functor_and_argument(link, head, modifier)
        span = self._spans.get((relation, key)) or self._spans.get(
            (_SYNONYMS.get(relation, ""), key)
        )
        if not span:
            return 0
        rows = self._factors[slice(*span)]
        return (rows[:, self.dim : -1] @ argument + rows[:, -1]) @ rows[:, : self.dim]

    def _stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        info, arrays = super()._stored()
        ranks = [[*functor, end - start] for functor, (start, end) in self._spans.items()]
        return info | {"functions": ranks}, arrays | {"factors": self._factors}

    @classmethod
    def _of_stored(cls, info: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        base, rows, functions = FullAdditive._of_stored(info, arrays), arrays["factors"], {}
        for relation, key, rank in info["functions"]:
            own, rows = np.split(rows, [int(rank)])
            functions[relation, key] = own[:, : base.dim], own[:, base.dim :]
        return cls(functions, base)

    def __repr__(self) -> str:
        return f"<LexicalFunction of {len(self._spans):,} functions, {self.dim} dimensions>"


def functor_and_argument(link: Dependency, head: Any, modifier: Any) -> tuple[Functor, Any]:
    """Say which word of a dependency is the function, and return the other's vector with it."""
    relation, head_key, modifier_key = link
    if relation.partition(":")[0] in _MODIFYING:
        return (relation, modifier_key), head
    return (relation, head_key), modifier
