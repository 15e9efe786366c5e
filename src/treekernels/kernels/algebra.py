"""The base classes `Kernel` and `PairKernel`, and the kernels that `+` and `*` make."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, ClassVar, Protocol, Self, TypeVar

import numpy as np

from treekernels.kernels.checks import (
    Pair,
    dense,
    pair_list,
    paired_lists,
    require_number,
    tree_list,
)
from treekernels.trees.forest import Forest
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.threads import batches
from treekernels.utils.vectors import stacked

T = TypeVar("T")
Comparison = Callable[[Iterable[Tree]], np.ndarray]
PairComparison = Callable[[Iterable[Pair]], np.ndarray]
# Prepared trees and cosines, which kernels that differ only in their decays may share.
Cache = dict[Any, Any]


class KernelBase(ABC):  # noqa: B024  (its two subclasses declare `__call__`)
    """What a model asks of a `Kernel` and of a `PairKernel` alike."""

    _WANTS_WORD_ORDER: ClassVar[bool] = False  # which only GRCT and CGRCT keep
    _USES_ENGINE: ClassVar[bool] = False  # so it has `n_jobs`, and releases the GIL
    _HAS_VECTORS: ClassVar[bool] = False  # `vectors(trees)` gives all that it compares

    def _checked_list(self, items: Iterable[Any], name: str) -> Sequence[Any]:
        """List and check a user's trees, or pairs of trees."""
        return pair_list(items, name) if isinstance(self, PairKernel) else tree_list(items, name)

    def _parts(self) -> list[Kernel]:
        """The kernels that this one wraps or combines."""
        return []

    def _leaves(self) -> list[Any]:
        """The innermost kernels that this one is built from, or else itself."""
        return [leaf for part in self._parts() for leaf in part._leaves()] or [self]

    def _fields(self) -> dict[str, Any]:
        """A dataclass's arguments by name; none for any other class."""
        if not is_dataclass(self):
            return {}
        return {field.name: getattr(self, field.name) for field in fields(self) if field.init}

    def _sources(self, kind: type[T]) -> list[T]:
        """The word spaces or the encoders, as `kind` says, that its word vectors come from."""
        own = [value for value in self._fields().values() if isinstance(value, kind)]
        return own + [source for part in self._parts() for source in part._sources(kind)]

    def _forest(self, trees: Iterable[Tree]) -> Forest:
        """Gather trees with the labels that this kernel, not a part of it, sees in them."""
        return Forest.of(trees)

    def _fitted(self, trees: Sequence[Tree]) -> Self:
        """A copy with what it learns from the training trees, such as an encoder's mean.

        For a `PairKernel`, `pairs_of(trees)` are the training pairs.
        """
        own = self._fields()
        new = {name: part._fitted(trees) for name, part in own.items() if hasattr(part, "_fitted")}
        same = all(part is own[name] for name, part in new.items())
        return self if same else replace(self, **new)  # type: ignore[type-var]

    def _embedding(self, trees: Forest) -> Embedding | None:
        """This fitted kernel, or one close to it, as a dot product of vectors, if it has any."""
        return None


class Embedding(Protocol):
    """A kernel that is the dot product of one vector for each tree, as a linear model needs."""

    def vectors(self, X: Iterable[Tree]) -> Any:
        """A row of 32 bits for each tree, in a dense array or a sparse one."""

    def _dots_by_node(self, tree: Tree, weights: np.ndarray) -> np.ndarray:
        """Split `vectors([tree]) @ weights` among the nodes, as `by_node` does."""


class Kernel(KernelBase):
    """A similarity between trees, and the base class of every kernel on single texts.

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
        return partial(_compare_checked, self, list(tree_list(Y, "Y")))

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

    def _cached_paired(
        self, X: Iterable[Tree], Y: Iterable[Tree], cache: Cache | None
    ) -> np.ndarray:
        """Compute `paired`, reusing the work that earlier calls left in the cache."""
        return self.paired(X, Y)

    def _gram(self, trees: Sequence[Tree], cache: Cache | None = None) -> np.ndarray:
        """The Gram matrix in 32 bits."""
        return stacked(map(self.against(trees), batches(trees, "Comparing", 512)), len(trees))

    def _by_node_pair(self, a: Tree, b: Tree) -> np.ndarray:
        """Split K(a, b) among `a.nodes()` and `b.nodes()`; zeros if it sees only whole trees."""
        return np.zeros((a.size, b.size))

    def __add__(self, other: Kernel) -> Kernel:
        return KernelSum(self, other) if isinstance(other, Kernel) else NotImplemented

    def __radd__(self, other: int) -> Kernel:
        return self if isinstance(other, int) and not other else NotImplemented  # for sum()

    def __mul__(self, other: Kernel | float) -> Kernel:
        if isinstance(other, Kernel):
            return KernelProduct(self, other)
        return Scaled(other, self) if isinstance(other, Real) else NotImplemented

    __rmul__ = __mul__


def require_kernel(kernel: object) -> Kernel:
    if not isinstance(kernel, Kernel):
        raise TypeError(f"kernel must be a tree kernel such as PTK(), not {kernel!r}")
    return kernel


class PairKernel(KernelBase):
    """A similarity between two pairs of trees, and the base class of every such kernel.

    A `Kernel` says how alike a pair's two texts are. This says how alike two pairs are, so that
    a model can learn which differences matter. A subclass needs only `__call__`, and can then be
    given to the estimators for pairs.

    Examples
    --------
    >>> import numpy as np
    >>> from treekernels import PairKernel, Tree
    >>> class SameGrowth(PairKernel):
    ...     def __call__(self, X, Y=None):
    ...         x = [second.size - first.size for first, second in X]
    ...         y = x if Y is None else [second.size - first.size for first, second in Y]
    ...         return np.equal.outer(x, y).astype(float)
    >>> short, long = Tree.parse("(S x)"), Tree.parse("(S not x)")
    >>> SameGrowth()([(short, long), (long, short)], [(short, long)])
    array([[1.],
           [0.]])
    """

    @abstractmethod
    def __call__(self, X: Iterable[Pair], Y: Iterable[Pair] | None = None) -> np.ndarray:
        """Compare each pair of X with each of Y.

        Parameters
        ----------
        X : iterable of (Tree, Tree)
        Y : iterable of (Tree, Tree), optional
            X, by default.

        Returns
        -------
        ndarray of shape (len(X), len(Y))
        """

    def against(self, Y: Iterable[Pair]) -> PairComparison:
        """Prepare to compare many pairs with Y, doing the work on Y only once.

        Parameters
        ----------
        Y : iterable of (Tree, Tree)

        Returns
        -------
        callable
            A function of X that gives `kernel(X, Y)`.
        """
        return partial(_compare_checked, self, pair_list(Y, "Y"))


def pairs_of(trees: Iterable[T]) -> list[tuple[T, T]]:
    """Group a flat list of trees into pairs: the first with the second, and so on."""
    rest = iter(trees)
    return list(zip(rest, rest, strict=True))


class Prepared(KernelBase):
    """Base class of the kernels that do their work on Y once, and compare any X with the result."""

    @abstractmethod
    def _prepare(self, y: Any) -> Any:
        """Turn the columns' trees or pairs, at least one, into what `_compare` takes."""

    @abstractmethod
    def _compare(self, prepared: Any, x: Any) -> np.ndarray:
        """Compute a row of values for each tree or pair, of which there is at least one."""

    def __call__(self, X: Iterable[Any], Y: Iterable[Any] | None = None) -> np.ndarray:
        x = self._checked_list(X, "X")
        return self.against(x if Y is None else Y)(x)

    def against(self, Y: Iterable[Any]) -> Callable[[Iterable[Any]], np.ndarray]:
        return _Against(self, self._checked_list(Y, "Y"))


class _Against:
    """The function that a `Prepared` kernel's `against` returns."""

    def __init__(self, kernel: Any, y: Sequence[Any]) -> None:
        self._kernel, self._width = kernel, len(y)
        self._prepared = kernel._prepare(y) if y else None

    def __call__(self, X: Iterable[Any]) -> np.ndarray:
        if (x := self._kernel._checked_list(X, "X")) and self._width:
            return self._kernel._compare(self._prepared, x)
        return np.zeros((len(x), self._width))

    def by_node(self, tree: Tree) -> np.ndarray:
        if not self._width:
            return np.zeros((tree.size + 1, 0))
        return self._kernel._by_node(self._prepared, tree)


def by_node(compare: Comparison, tree: Tree) -> np.ndarray:
    """Split a tree's values into a row for each of `tree.nodes()`, and one for the whole tree.

    `compare` comes from a `Kernel`'s `against`. A node gets the value of the fragments whose root
    it is, and nothing from a user's kernel, which sees only whole trees.
    """
    if hasattr(compare, "by_node"):
        return compare.by_node(tree)
    return np.pad(compare([tree]), ((tree.size, 0), (0, 0)))


class _Combined(Prepared, Kernel):
    """A kernel whose values are its parts' values, combined element by element."""

    @abstractmethod
    def _combine(self, values: Iterable[np.ndarray]) -> np.ndarray:
        """Combine the parts' values into a new array."""

    def __call__(self, X: Iterable[Tree], Y: Iterable[Tree] | None = None) -> np.ndarray:
        x, y = tree_list(X, "X"), None if Y is None else tree_list(Y, "Y")
        return self._combine(_checked_values(part, x, y) for part in self._parts())

    def _prepare(self, y: Sequence[Tree]) -> list[Comparison]:
        return [part.against(y) for part in self._parts()]

    def _compare(self, prepared: list[Comparison], x: Sequence[Tree]) -> np.ndarray:
        return self._combine(compare(x) for compare in prepared)

    def paired(self, X: Iterable[Tree], Y: Iterable[Tree]) -> np.ndarray:
        x, y = tree_list(X, "X"), tree_list(Y, "Y")
        return self._combine(part.paired(x, y) for part in self._parts())

    def diag(self, X: Iterable[Tree]) -> np.ndarray:
        x = tree_list(X, "X")
        return self._combine(part.diag(x) for part in self._parts())

    def _gram(self, trees: Sequence[Tree], cache: Cache | None = None) -> np.ndarray:
        return self._combine(part._gram(trees) for part in self._parts())

    def _by_node(self, prepared: list[Comparison], tree: Tree) -> np.ndarray:
        return self._combine(by_node(compare, tree) for compare in prepared)

    def _by_node_pair(self, a: Tree, b: Tree) -> np.ndarray:
        return self._combine(part._by_node_pair(a, b) for part in self._parts())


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
    """The sum of two kernels, as `k1 + k2` makes it."""

    _operator = np.add


class KernelProduct(_Binary):
    """The product of two kernels, as `k1 * k2` makes it."""

    _operator = np.multiply

    def _by_node(self, prepared: list[Comparison], tree: Tree) -> np.ndarray:
        """Give half of the product to each factor, to be split among the nodes as it is."""
        first, second = (by_node(compare, tree) for compare in prepared)
        return (first * second.sum(axis=0) + second * first.sum(axis=0)) / 2

    def _by_node_pair(self, a: Tree, b: Tree) -> np.ndarray:
        half = self.paired([a], [b])[0] / 2
        first, second = (scaled_to(part._by_node_pair(a, b), half) for part in self._parts())
        return first + second


@dataclass(frozen=True)
class Scaled(_Combined):
    """A kernel times a number, as `0.5 * kernel` makes it."""

    factor: float
    kernel: Kernel

    def __post_init__(self) -> None:
        require_number("a kernel's factor", self.factor)
        if 0 < self.factor < np.finfo(np.float32).tiny:  # in which values are learnt from
            raise InputError(f"the factor {self.factor} is too small for a 32-bit float; raise it")

    def _parts(self) -> list[Kernel]:
        return [self.kernel]

    def _combine(self, values: Iterable[np.ndarray]) -> np.ndarray:
        [only] = values
        return only * float(self.factor)


def scaled_to(values: np.ndarray, total: float) -> np.ndarray:
    """Scale values so that they add up to `total`, or to 0 if they do so now."""
    return values * (total / (values.sum() or np.inf))


def _compare_checked(kernel: Kernel | PairKernel, y: Sequence[Any], X: Iterable[Any]) -> np.ndarray:
    return _checked_values(kernel, kernel._checked_list(X, "X"), y)


def _checked_values(
    kernel: Kernel | PairKernel, x: Sequence[Any], y: Sequence[Any] | None
) -> np.ndarray:
    """Call a kernel that may be a user's, and refuse values of a wrong shape or not finite.

    In a sum, numpy would broadcast a wrong shape in silence. The kernel gets lists, since a forest
    makes its trees anew each time that they are asked for.
    """
    x, y = list(x), None if y is None else list(y)
    shape = len(x), len(x if y is None else y)
    values = np.asarray(dense(kernel(x, y)), float) if all(shape) else np.zeros(shape)
    if values.shape != shape or not np.isfinite(values).all():
        found = "NaN or infinity" if values.shape == shape else f"an array of shape {values.shape}"
        raise InputError(
            f"{type(kernel).__name__} must give {shape[0]} x {shape[1]} finite values; got {found}"
        )
    return values
