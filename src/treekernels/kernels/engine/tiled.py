"""The base class of the kernels that the compiled engine computes, tile by tile."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from math import inf
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from treekernels.kernels.algebra import Cache, Comparison, Kernel
from treekernels.kernels.checks import paired_lists, tree_list
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError

if TYPE_CHECKING:  # numba is imported at the first call
    from treekernels.kernels.engine.tiler import Tiler


class TiledKernel(Kernel):
    """A tree kernel whose every call goes to the `Tiler` that its subclass makes."""

    normalize: bool
    n_jobs: int | None
    _USES_ENGINE = True

    def __post_init__(self) -> None:
        if self.n_jobs is not None and not (isinstance(self.n_jobs, Integral) and self.n_jobs):
            raise InputError(f"n_jobs must be None or a non-zero integer, not {self.n_jobs!r}")

    @abstractmethod
    def _tiler(self) -> Tiler: ...

    def __call__(self, X: Iterable[Tree], Y: Iterable[Tree] | None = None) -> np.ndarray:
        x = tree_list(X, "X")
        return self._tiler().gram(self._forest(x), np.float64) if Y is None else self.against(Y)(x)

    def against(self, Y: Iterable[Tree]) -> Comparison:
        return _Against(self, tree_list(Y, "Y"))

    def paired(self, X: Iterable[Tree], Y: Iterable[Tree]) -> np.ndarray:
        return self._cached_paired(X, Y, None)

    def _cached_paired(
        self, X: Iterable[Tree], Y: Iterable[Tree], cache: Cache | None
    ) -> np.ndarray:
        return self._tiler().with_cache(cache).paired(*map(self._forest, paired_lists(X, Y)))

    def diag(self, X: Iterable[Tree]) -> np.ndarray:
        squares = self._tiler().paired(self._forest(tree_list(X, "X")))
        return (squares > 0).astype(float) if self.normalize else squares

    def _by_node_pair(self, a: Tree, b: Tree) -> np.ndarray:
        return self._tiler().by_node_pair(self._forest([a]), self._forest([b]))

    def _gram(self, trees: Sequence[Tree], cache: Cache | None = None) -> np.ndarray:
        return self._tiler().with_cache(cache).gram(self._forest(trees), np.float32)

    @abstractmethod
    def _match_factors(self) -> dict[str, float]:
        """The products of settings that scale every match, each under its formula."""

    def _require_range(self, bits: int | None = None) -> None:
        """Refuse settings that would give zeros or infinities, whatever the trees."""
        # Values are learnt from and stored in 32 bits. Normalising rescales them before that.
        bits = bits or (64 if self.normalize else 32)
        for formula, value in self._match_factors().items():
            if value < np.finfo(f"float{bits}").tiny or value == inf:
                raise InputError(
                    f"{formula} is too {'large' if value > 1 else 'small'} for a {bits}-bit float; "
                    "bring these settings closer to 1"
                )


class _Against:
    """The function that `against` returns, which can also split its values by node."""

    def __init__(self, kernel: TiledKernel, trees: Sequence[Tree]) -> None:
        self._kernel, self._trees, self._tiler = kernel, trees, kernel._tiler()
        self._columns = self._tiler.blocks(kernel._forest(trees))

    def __call__(self, X: Iterable[Tree]) -> np.ndarray:
        return self._tiler.matrix(self._kernel._forest(tree_list(X, "X")), self._columns)

    def by_node(self, tree: Tree) -> np.ndarray:
        values = self._tiler.by_node(self._kernel._forest([tree]), self._columns)
        return np.vstack([values, np.zeros(len(self._trees))])

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the trees and not their blocks, which hold locks."""
        return _Against, (self._kernel, self._trees)
