"""What every kernel can do, and kernels made of others with `+` and `*`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import partial
from math import isfinite
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np

from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.threads import batches
from treekernels.utils.vectors import stacked

Comparison = Callable[[Iterable[Tree]], np.ndarray]


class Measure:
    """A way to compare texts: a kernel, features of a pair, or a kernel between pairs."""

    def _leaves(self) -> list[Any]:
        """The measures that it is made of, or itself."""
        return [self]

    def _keeping(self, blocks: dict[Any, Any] | None) -> Any:
        """What has its `paired`, but may keep the prepared trees in `blocks` for later calls."""
        return self

    def _fitted(self, trees: Sequence[Tree]) -> Self:
        """A copy with what it takes from the training trees, such as an encoder's mean."""
        own: dict[str, Any] = {}
        if is_dataclass(self):
            own = {f.name: getattr(self, f.name) for f in fields(self) if f.init}
        new = {name: part._fitted(trees) for name, part in own.items() if hasattr(part, "_fitted")}
        same = all(part is own[name] for name, part in new.items())
        return self if same else replace(self, **new)  # type: ignore[type-var]


class Kernel(Measure, ABC):
    """A similarity between trees, and the base class of every kernel.

    A subclass needs only `__call__`. It can then be added to or multiplied with other kernels,
    and given to the estimators. Overriding the other methods makes them faster. Its values are
    used as they are, so normalise them in `__call__` if long texts should not weigh more.

    Examples
    --------
    >>> import numpy as np
    >>> from treekernels import PTK, Kernel, Tree
    >>> class SameRoot(Kernel):
    ...     def __call__(self, X, Y=None):
    ...         x = [tree.label for tree in X]
    ...         y = x if Y is None else [tree.label for tree in Y]
    ...         return np.equal.outer(x, y).astype(float)
    >>> (PTK() + 2 * SameRoot()).diag([Tree.parse("(S (A x))")])
    array([3.])
    """

    __array_ufunc__ = None  # so that a numpy number times a kernel is ours to answer
    _WANTS_WORD_ORDER: ClassVar[bool] = False  # which only GRCT and CGRCT keep

    @abstractmethod
    def __call__(self, X: Iterable[Tree], Y: Iterable[Tree] | None = None) -> np.ndarray:
        """Compare each tree of X with each of Y.

        Parameters
        ----------
        X : iterable of Tree
        Y : iterable of Tree, optional
            X, by default.

        Returns
        -------
        ndarray of shape (len(X), len(Y))
        """

    def against(self, Y: Iterable[Tree]) -> Comparison:
        """Prepare to compare many trees with Y, doing the work on Y only once.

        Parameters
        ----------
        Y : iterable of Tree

        Returns
        -------
        callable
            A function of X that gives `kernel(X, Y)`.

        Examples
        --------
        >>> from treekernels import PTK
        >>> compare = PTK().against([Tree("a"), Tree("b")])
        >>> compare([Tree("b")]).round(2)
        array([[0., 1.]])
        """
        return partial(_checked_values, self, y=tree_list(Y, "Y"))

    def paired(self, X: Iterable[Tree], Y: Iterable[Tree]) -> np.ndarray:
        """Compare each tree of X with the tree at the same place in Y.

        Parameters
        ----------
        X, Y : iterable of Tree
            Equally many.

        Returns
        -------
        ndarray of shape (len(X),)

        Examples
        --------
        >>> from treekernels import PTK
        >>> PTK().paired([Tree("a"), Tree("b")], [Tree("a"), Tree("c")]).round(2)
        array([1., 0.])
        """
        pairs = zip(*paired_lists(X, Y), strict=True)
        return np.array([_checked_values(self, [x], [y]).item() for x, y in pairs], float)

    def diag(self, X: Iterable[Tree]) -> np.ndarray:
        """Compare each tree with itself.

        Parameters
        ----------
        X : iterable of Tree

        Returns
        -------
        ndarray of shape (len(X),)
        """
        return self.paired(x := tree_list(X, "X"), x)

    def _gram(self, trees: list[Tree], blocks: Any = None) -> np.ndarray:
        """The Gram matrix in 32 bits. `blocks` is as in `_keeping`."""
        return stacked(map(self.against(trees), batches(trees, "Comparing", 512)), len(trees))

    def _by_node(self, tree: Tree, others: list[Tree]) -> np.ndarray:
        """Split K(tree, other) into a row for each of `tree.nodes()`, and one for the whole tree.

        A node gets the fragments that it tops.
        """
        return np.vstack([np.zeros((tree.size, len(others))), self.against(others)([tree])])

    def __add__(self, other: Kernel) -> Kernel:
        return KernelSum(self, other) if isinstance(other, Kernel) else NotImplemented

    def __radd__(self, other: int) -> Kernel:
        return self if isinstance(other, int) and not other else NotImplemented  # for sum()

    def __mul__(self, other: Kernel | float) -> Kernel:
        if isinstance(other, Kernel):
            return KernelProduct(self, other)
        return Scaled(other, self) if isinstance(other, Real) else NotImplemented

    __rmul__ = __mul__


class _Combined(Kernel):
    """Its values are those of its parts, combined one by one."""

    @abstractmethod
    def _parts(self) -> list[Kernel]: ...

    @abstractmethod
    def _combine(self, values: Iterable[np.ndarray]) -> np.ndarray:
        """Combine the parts' values, which stay as they are."""

    def __call__(self, X: Iterable[Tree], Y: Iterable[Tree] | None = None) -> np.ndarray:
        x, y = tree_list(X, "X"), None if Y is None else tree_list(Y, "Y")
        return self._combine(_checked_values(part, x, y) for part in self._parts())

    def against(self, Y: Iterable[Tree]) -> Comparison:
        y = tree_list(Y, "Y")
        return partial(self._compare, [part.against(y) for part in self._parts()])

    def _compare(self, comparisons: list[Comparison], X: Iterable[Tree]) -> np.ndarray:
        x = tree_list(X, "X")
        return self._combine(compare(x) for compare in comparisons)

    def paired(self, X: Iterable[Tree], Y: Iterable[Tree]) -> np.ndarray:
        x, y = tree_list(X, "X"), tree_list(Y, "Y")
        return self._combine(part.paired(x, y) for part in self._parts())

    def diag(self, X: Iterable[Tree]) -> np.ndarray:
        x = tree_list(X, "X")
        return self._combine(part.diag(x) for part in self._parts())

    def _gram(self, trees: list[Tree], blocks: Any = None) -> np.ndarray:
        return self._combine(part._gram(trees) for part in self._parts())

    def _by_node(self, tree: Tree, others: list[Tree]) -> np.ndarray:
        return self._combine(part._by_node(tree, others) for part in self._parts())

    def _leaves(self) -> list[Any]:
        return [leaf for part in self._parts() for leaf in part._leaves()]


@dataclass(frozen=True)
class _Binary(_Combined):
    k1: Kernel
    k2: Kernel
    _operator: ClassVar[Any]

    def _parts(self) -> list[Kernel]:
        return [self.k1, self.k2]

    def _combine(self, values: Iterable[np.ndarray]) -> np.ndarray:
        first, second = values
        return self._operator(first, second)


class KernelSum(_Binary):
    """k1 + k2"""

    _operator = np.add


class KernelProduct(_Binary):
    """k1 * k2"""

    _operator = np.multiply

    def _by_node(self, tree: Tree, others: list[Tree]) -> np.ndarray:
        """Each factor's nodes share half of the product."""
        first, second = self.k1._by_node(tree, others), self.k2._by_node(tree, others)
        return (first * second.sum(axis=0) + second * first.sum(axis=0)) / 2


@dataclass(frozen=True)
class Scaled(_Combined):
    """factor * kernel"""

    factor: float
    kernel: Kernel

    def __post_init__(self) -> None:
        if not isfinite(self.factor) or self.factor < 0:
            raise InputError(f"a kernel's factor must be finite, not negative; got {self.factor}")
        if 0 < self.factor < np.finfo(np.float32).tiny:  # in which values are learnt from
            raise InputError(f"the factor {self.factor} is too small for a 32-bit float; raise it")

    def _parts(self) -> list[Kernel]:
        return [self.kernel]

    def _combine(self, values: Iterable[np.ndarray]) -> np.ndarray:
        [only] = values
        return only * float(self.factor)


def _checked_values(kernel: Kernel, X: Iterable[Tree], y: list[Tree] | None) -> np.ndarray:
    """Call a kernel that may be a user's. In a sum, numpy would broadcast a wrong shape."""
    x = tree_list(X, "X")
    shape = len(x), len(x if y is None else y)
    values = np.asarray(kernel(x, y), float) if all(shape) else np.zeros(shape)
    if values.shape != shape or not np.isfinite(values).all():
        found = "NaN or infinity" if values.shape == shape else f"an array of shape {values.shape}"
        raise InputError(
            f"{type(kernel).__name__} must give {shape[0]} x {shape[1]} finite values; got {found}"
        )
    return values


def tree_list(items: Iterable[Tree], name: str) -> list[Tree]:
    if isinstance(items, Tree | str):
        raise TypeError(f"{name} must be a list of trees, not one {type(items).__name__}")
    trees = list(items)
    for index, tree in enumerate(trees):
        if not isinstance(tree, Tree):
            raise TypeError(f"{name}[{index}] is a {type(tree).__name__}; make it with Tree.parse")
    return trees


def paired_lists(X: Iterable[Tree], Y: Iterable[Tree]) -> tuple[list[Tree], list[Tree]]:
    x, y = tree_list(X, "X"), tree_list(Y, "Y")
    if len(x) != len(y):
        raise InputError(f"paired needs as many trees in X as in Y, not {len(x)} and {len(y)}")
    return x, y


def require_kernel(kernel: object) -> Kernel:
    if not isinstance(kernel, Kernel):
        raise TypeError(f"kernel must be a tree kernel such as PTK(), not {kernel!r}")
    return kernel
