"""The operators that compose the unit vectors of a head and a modifier, as CSPTK does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np

from treekernels.kernels.checks import name_of, require_number
from treekernels.kernels.learnt_operators import FORMAT, Dependency, FullAdditive
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.vectors import unit_rows

Operator = Callable[[np.ndarray, np.ndarray], np.ndarray]
MAX_WEIGHT = 1e18  # its square, and that of its inverse, still fit a 32-bit float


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


@dataclass(frozen=True)
class TensorProduct:
    """Composition by the outer product of head and modifier.

    σ is the heads' cosine times the modifiers', so CSPTK never makes the long vector.

    Examples
    --------
    >>> TensorProduct()(np.array([0.6, 0.8]), np.array([1.0, 0.0]))
    array([0.6, 0. , 0.8, 0. ])
    """

    def __call__(self, head: np.ndarray, modifier: np.ndarray) -> np.ndarray:
        return (head[..., :, None] * modifier[..., None, :]).reshape(*head.shape[:-1], -1)


def tensor_products(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The dot products of tensors, each given as a row of its two factors side by side."""
    half = x.shape[1] // 2
    products = x[:, :half] @ y[:, :half].T
    products *= x[:, half:] @ y[:, half:].T
    return products


def tensor_cosines(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The cosines of tensors, whose two equally long factors make a unit vector together."""
    return 4 * tensor_products(x, y)


OPERATORS: dict[str, type] = {
    "sum": Sum,
    "product": Product,
    "dilation": Dilation,
    "support": SupportSubspace,
    "tensor": TensorProduct,
}


def compose_rows(
    operator: Operator, heads: np.ndarray, modifiers: np.ndarray, links: Sequence[Dependency]
) -> np.ndarray:
    """Compose each head with its modifier, by an operator or by a user's function."""
    if isinstance(operator, FullAdditive):
        return operator._rows(heads, modifiers, links)
    if type(operator) is TensorProduct:  # for `tensor_cosines`
        return np.hstack([unit_rows(heads), unit_rows(modifiers)])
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


def held_out_errors(path: StrPath | None) -> list[dict[str, Any]]:
    """Read the errors on held-out phrases that are stored with learnt matrices, if any."""
    return FORMAT.load(path)[0]["errors"] if path else []
