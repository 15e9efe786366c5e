"""The operators that compose the unit vectors of a head and a modifier, as CSPTK does."""

from __future__ import annotations

import logging
import runpy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from treekernels.kernels.checks import name_of, require_number
from treekernels.space.word_space import WordSpace
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath, sha256
from treekernels.utils.store import Format
from treekernels.utils.vectors import unit_rows

log = logging.getLogger(__name__)

Operator = Callable[[np.ndarray, np.ndarray], np.ndarray]
MAX_WEIGHT = 1e18  # its square, and that of its inverse, still fit a 32-bit float

FORMAT = Format("full additive matrices", 1)

# The same relation in the schemes of Universal Dependencies, spaCy and old Stanford parsers.
_SYNONYMS = {"obj": "dobj", "dobj": "obj", "nn": "compound", "compound": "nn"}

MatrixPair = tuple[ArrayLike, ArrayLike]


@dataclass(frozen=True, kw_only=True)
class Sum:
    """Additive composition: alpha * head + beta * modifier.

    Parameters
    ----------
    alpha, beta : float, default=1.0
        The weights of the head and of the modifier.

    Examples
    --------
    >>> Sum(beta=2)(np.array([1.0, 0.0]), np.array([0.6, 0.8]))
    array([2.2, 1.6])
    """

    alpha: float = 1.0
    beta: float = 1.0

    def __post_init__(self) -> None:
        if not (isfinite(self.alpha + self.beta) and (self.alpha or self.beta)):
            raise InputError("alpha and beta must be finite, and not both 0")
        if not 1 / MAX_WEIGHT <= max(abs(self.alpha), abs(self.beta)) <= MAX_WEIGHT:
            raise InputError("alpha and beta do not fit 32-bit vectors; scale both closer to 1")

    def __call__(self, head: np.ndarray, modifier: np.ndarray) -> np.ndarray:
        return self.alpha * head + self.beta * modifier


@dataclass(frozen=True)
class Product:
    """Multiplicative composition: head * modifier, element by element.

    Examples
    --------
    >>> Product()(np.array([0.8, 0.6]), np.array([0.6, 0.8]))
    array([0.48, 0.48])
    """

    def __call__(self, head: np.ndarray, modifier: np.ndarray) -> np.ndarray:
        return head * modifier


@dataclass(frozen=True, kw_only=True)
class Dilation:
    """Composition that stretches one word's vector v along the other's, u.

    The result is (u.u) v + (factor - 1)(u.v) u. The defaults give KeLP's h + (h.m) m.

    Parameters
    ----------
    factor : float, default=2.0
        The stretch. A factor of 1, which the paper prints, keeps v alone.
    direction : {"modifier", "head"}, default="modifier"
        Which word is u.

    Examples
    --------
    >>> Dilation(factor=3)(np.array([0.6, 0.8]), np.array([1.0, 0.0]))
    array([1.8, 0.8])
    """

    factor: float = 2.0
    direction: str = "modifier"

    def __post_init__(self) -> None:
        if self.direction not in ("modifier", "head"):
            raise InputError(f"direction must be 'modifier' or 'head', not {self.direction!r}")
        require_number("factor", self.factor, -MAX_WEIGHT, MAX_WEIGHT)

    def __call__(self, head: np.ndarray, modifier: np.ndarray) -> np.ndarray:
        u, v = (modifier, head) if self.direction == "modifier" else (head, modifier)
        return np.vecdot(u, u)[..., None] * v + (self.factor - 1) * np.vecdot(u, v)[..., None] * u


@dataclass(frozen=True, kw_only=True)
class SupportSubspace:
    """Composition that concatenates head and modifier, on the dimensions that they share most.

    Each is scaled to unit length, so σ is the mean of the heads' cosine and the modifiers'.

    Parameters
    ----------
    k : int, default=40
        How many dimensions are kept: those with the largest head * modifier.

    Examples
    --------
    >>> SupportSubspace(k=1)(np.array([0.6, 0.8]), np.array([1.0, 0.0])).tolist()
    [1.0, 0.0, 1.0, 0.0]
    """

    k: int = 40

    def __post_init__(self) -> None:
        require_number("k", self.k, 1, whole=True)

    def __call__(self, head: np.ndarray, modifier: np.ndarray) -> np.ndarray:
        support = np.argsort(-head * modifier, kind="stable")[..., : self.k]
        kept = np.zeros(head.shape, bool)
        np.put_along_axis(kept, support, True, axis=-1)
        return np.concatenate([unit_rows(head * kept), unit_rows(modifier * kept)], axis=-1)


OPERATORS: dict[str, type] = {
    "sum": Sum,
    "product": Product,
    "dilation": Dilation,
    "support": SupportSubspace,
}


def compose_rows(
    operator: Operator, heads: np.ndarray, modifiers: np.ndarray, relations: Sequence[str]
) -> np.ndarray:
    """Compose each head with its modifier, by an operator or by a user's function."""
    if isinstance(operator, FullAdditive):
        return operator._rows(heads, modifiers, relations)
    if type(operator) in OPERATORS.values():  # a subclass may take only one pair
        return operator(heads, modifiers)
    rows = list(map(operator, heads, modifiers))
    shapes = set(map(np.shape, rows))
    if len(shapes) > 1 or len(min(shapes)) != 1 or not np.isfinite(rows).all():
        name = name_of(operator)
        raise InputError(f"the composition {name} must return finite vectors of one length")
    return np.array(rows)


def operator_for(composition: str | Operator) -> Operator:
    """Look up an operator by its name, or pass a function through."""
    if callable(composition) and not isinstance(composition, type):
        return composition
    if not isinstance(composition, str) or composition not in OPERATORS:
        raise InputError(
            f"composition must be one of {', '.join(OPERATORS)}, an operator such as "
            f"Dilation(factor=3), or a function of two vectors; got {composition!r}"
        )
    return OPERATORS[composition]()


@dataclass(frozen=True)
class UserOperator:
    """An operator that a config names as a function in a Python file, loaded at its first use."""

    file: str | None  # None in a stored model, which must not make us run code
    function: str
    checksum: str  # of the file, at training

    @classmethod
    def of(cls, file: str | None, function: str) -> Self:
        return cls(file and str(file), function, sha256(file) if file else "")

    def __call__(self, head: np.ndarray, modifier: np.ndarray) -> np.ndarray:
        return self._compose(head, modifier)

    @cached_property
    def _compose(self) -> Operator:
        if not self.file:
            raise InputError(
                f"the model composes with a function {self.function!r} of its author's; if you "
                "trust it, name its Python file (--operator-file, or operator_file in load_model)"
            )
        if sha256(self.file) != self.checksum:
            log.warning("%s is not the file that the model was trained with", self.file)
        if not callable(function := runpy.run_path(self.file).get(self.function)):
            raise InputError(f"{self.file} has no function {self.function!r}")
        return function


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

    def _rows(self, heads: np.ndarray, modifiers: np.ndarray, relations: Sequence[str]) -> Any:
        """Compose many pairs, with one product of matrices for each relation."""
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

    def _save(self, path: StrPath, **info: Any) -> None:
        FORMAT.save(
            path,
            {"relations": self.relations, "probes": self._probes, **info},
            matrices=self._matrices,
        )

    @classmethod
    def load(cls, path: StrPath) -> FullAdditive:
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
        try:
            loaded = cls._of_array(info["relations"], arrays["matrices"])
            loaded._probes = info["probes"]
            return loaded
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{path}: the matrices are damaged") from None

    @classmethod
    def _of_array(cls, relations: Sequence[str], matrices: np.ndarray) -> FullAdditive:
        return cls(dict(zip(relations, matrices[:-1], strict=True)), matrices[-1])

    def __eq__(self, other: Any) -> bool:
        if not isinstance(other, FullAdditive):
            return NotImplemented
        return self._index == other._index and np.array_equal(self._matrices, other._matrices)

    def __deepcopy__(self, _: Any) -> FullAdditive:
        return self  # it cannot change

    def __repr__(self) -> str:
        return f"<FullAdditive of {len(self._index)} relations, {self.dim} dimensions>"


def held_out_errors(path: StrPath | None) -> list[dict[str, Any]]:
    """Read the errors on held-out phrases that are stored with learnt matrices, if any."""
    return FORMAT.load(path)[0]["errors"] if path else []
