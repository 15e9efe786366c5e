"""Operators that compose the unit vectors of a head and a modifier. CSPTK normalises the result."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import isfinite

import numpy as np

from treekernels.errors import InputError


class Composition(ABC):
    @abstractmethod
    def __call__(self, head: np.ndarray, modifier: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True, kw_only=True)
class Sum(Composition):
    """alpha * head + beta * modifier"""

    alpha: float = 1.0
    beta: float = 1.0

    def __post_init__(self) -> None:
        if not (isfinite(self.alpha + self.beta) and (self.alpha or self.beta)):
            raise InputError("alpha and beta must be finite, and not both 0")

    def __call__(self, head: np.ndarray, modifier: np.ndarray) -> np.ndarray:
        return self.alpha * head + self.beta * modifier


@dataclass(frozen=True)
class Product(Composition):
    """head * modifier, element by element"""

    def __call__(self, head: np.ndarray, modifier: np.ndarray) -> np.ndarray:
        return head * modifier


@dataclass(frozen=True, kw_only=True)
class Dilation(Composition):
    """(u.u) v + (factor - 1)(u.v) u, which stretches v along u.

    `direction` names u: "modifier" or "head". The defaults give KeLP's h + (h.m) m.
    A factor of 1, which the paper prints, keeps v alone.
    """

    factor: float = 2.0
    direction: str = "modifier"

    def __post_init__(self) -> None:
        if self.direction not in ("modifier", "head"):
            raise InputError(f"direction must be 'modifier' or 'head', not {self.direction!r}")
        if not isfinite(self.factor):
            raise InputError(f"factor must be finite, not {self.factor}")

    def __call__(self, head: np.ndarray, modifier: np.ndarray) -> np.ndarray:
        u, v = (modifier, head) if self.direction == "modifier" else (head, modifier)
        return np.vecdot(u, u)[..., None] * v + (self.factor - 1) * np.vecdot(u, v)[..., None] * u


OPERATORS: dict[str, type[Composition]] = {"sum": Sum, "product": Product, "dilation": Dilation}


def compose_rows(operator: Composition, heads: np.ndarray, modifiers: np.ndarray) -> np.ndarray:
    """Our own operators take all rows at once. A subclass need only know single vectors."""
    if type(operator) in OPERATORS.values():
        return operator(heads, modifiers)
    return np.array(list(map(operator, heads, modifiers)))


def operator_for(composition: str | Composition) -> Composition:
    if isinstance(composition, Composition):
        return composition
    if not isinstance(composition, str) or composition not in OPERATORS:
        raise InputError(
            f"composition must be one of {', '.join(OPERATORS)}, or an operator such as "
            f"Dilation(factor=3); got {composition!r}"
        )
    return OPERATORS[composition]()
