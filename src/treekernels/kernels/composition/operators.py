"""CSPTK's operators, which compose the unit vectors of a head and a modifier into one."""

import logging
import runpy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from numbers import Integral
from typing import Any, Self

import numpy as np

from treekernels.utils.errors import InputError
from treekernels.utils.files import sha256
from treekernels.utils.vectors import unit_rows

log = logging.getLogger(__name__)

Operator = Callable[[np.ndarray, np.ndarray], np.ndarray]
MAX_WEIGHT = 1e18  # its square, and that of its inverse, still fit a 32-bit float


class Composition(ABC):
    """Base class of the operators that combine a head's vector and a modifier's."""

    @abstractmethod
    def __call__(self, head: np.ndarray, modifier: np.ndarray) -> np.ndarray: ...

    def _rows(self, heads: np.ndarray, modifiers: np.ndarray, relations: Sequence[str]) -> Any:
        """Compose many pairs: at once, or row by row for a subclass that may take only one."""
        if type(self) in OPERATORS.values():
            return self(heads, modifiers)
        return _row_by_row(self, heads, modifiers)

    def _check_space(self, space: object) -> None:  # noqa: B027  (most operators suit any space)
        """Raise if the operator cannot compose the vectors of this word space or encoder."""
        pass


@dataclass(frozen=True, kw_only=True)
class Sum(Composition):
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
class Product(Composition):
    """Multiplicative composition: head * modifier, element by element.

    Examples
    --------
    >>> Product()(np.array([0.8, 0.6]), np.array([0.6, 0.8]))
    array([0.48, 0.48])
    """

    def __call__(self, head: np.ndarray, modifier: np.ndarray) -> np.ndarray:
        return head * modifier


@dataclass(frozen=True, kw_only=True)
class Dilation(Composition):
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
        if not abs(self.factor) <= MAX_WEIGHT:
            raise InputError(f"factor must be finite and within ±{MAX_WEIGHT}, not {self.factor}")

    def __call__(self, head: np.ndarray, modifier: np.ndarray) -> np.ndarray:
        u, v = (modifier, head) if self.direction == "modifier" else (head, modifier)
        return np.vecdot(u, u)[..., None] * v + (self.factor - 1) * np.vecdot(u, v)[..., None] * u


@dataclass(frozen=True, kw_only=True)
class SupportSubspace(Composition):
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
        if not isinstance(self.k, Integral) or self.k < 1:
            raise InputError(f"k must be a whole number from 1, not {self.k!r}")

    def __call__(self, head: np.ndarray, modifier: np.ndarray) -> np.ndarray:
        support = np.argsort(-head * modifier, kind="stable")[..., : self.k]
        kept = np.zeros(head.shape, bool)
        np.put_along_axis(kept, support, True, axis=-1)
        return np.concatenate([unit_rows(head * kept), unit_rows(modifier * kept)], axis=-1)


OPERATORS: dict[str, type[Composition]] = {
    "sum": Sum,
    "product": Product,
    "dilation": Dilation,
    "support": SupportSubspace,
}


def compose_rows(
    operator: Operator, heads: np.ndarray, modifiers: np.ndarray, relations: Sequence[str]
) -> np.ndarray:
    """Compose each head with its modifier, by an operator or by a user's function."""
    if isinstance(operator, Composition):
        return operator._rows(heads, modifiers, relations)
    return _row_by_row(operator, heads, modifiers)


def _row_by_row(operator: Operator, heads: np.ndarray, modifiers: np.ndarray) -> np.ndarray:
    rows = list(map(operator, heads, modifiers))
    shapes = set(map(np.shape, rows))
    if len(shapes) > 1 or len(min(shapes)) != 1 or not np.isfinite(rows).all():
        name = getattr(operator, "__name__", type(operator).__name__)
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
