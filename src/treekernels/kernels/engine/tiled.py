"""The calls of a kernel that the engine computes."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from math import inf, isfinite
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from treekernels.kernels.algebra import Comparison, Kernel, paired_lists, tree_list
from treekernels.kernels.engine.matrices import filling
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError

if TYPE_CHECKING:  # numba is imported at the first call
    from treekernels.kernels.engine.tiler import Tiler


class TiledKernel(Kernel):
    normalize: bool
    n_jobs: int | None

    def __post_init__(self) -> None:
        if self.n_jobs is not None and not (isinstance(self.n_jobs, Integral) and self.n_jobs):
            raise InputError(f"n_jobs must be None or a non-zero integer, not {self.n_jobs!r}")

    @abstractmethod
    def _tiler(self) -> Tiler: ...

    def __call__(self, X: Iterable[Tree], Y: Iterable[Tree] | None = None) -> np.ndarray:
        x = tree_list(X, "X")
        if Y is not None:
            return self.against(Y)(x)
        matrix = np.empty((len(x), len(x)))
        with filling(matrix, mirrored=True) as store:
            self._tiler().triangle(x, store)
        return matrix

    def against(self, Y: Iterable[Tree]) -> Comparison:
        return _Against(self, tree_list(Y, "Y"))

    def paired(self, X: Iterable[Tree], Y: Iterable[Tree]) -> np.ndarray:
        return self._tiler().paired(*paired_lists(X, Y))

    def diag(self, X: Iterable[Tree]) -> np.ndarray:
        x = tree_list(X, "X")
        squares = self._tiler().squares(x)
        return (squares > 0).astype(float) if self.normalize else squares

    def _by_node(self, tree: Tree, others: list[Tree]) -> np.ndarray:
        return _Against(self, others).by_node(tree)

    def _gram(self, trees: list[Tree], blocks: Any = None) -> np.ndarray:
        matrix = np.empty((len(trees), len(trees)), np.float32)
        with filling(matrix, mirrored=True) as store:
            self._keeping(blocks).triangle(trees, store)
        return matrix

    def _keeping(self, blocks: dict[Any, Any] | None) -> Tiler:
        return self._tiler() if blocks is None else self._tiler().remembering(blocks)

    def _require_number(self, *names: str, positive: bool = False) -> None:
        for name in names:
            value = getattr(self, name)
            if not (isinstance(value, Real) and isfinite(value)) or value < 0:
                raise InputError(f"{name} must be a finite number, not negative; got {value!r}")
            if positive and not value:
                raise InputError(f"{name} must be above 0")

    @abstractmethod
    def _weights(self) -> dict[str, float]:
        """The products of settings that every match of some kind is multiplied by, by formula."""

    def _require_range(self, bits: int | None = None) -> None:
        """Refuse settings that would give zeros or infinities, whatever the trees."""
        # Values are learnt from and stored in 32 bits. Normalising rescales them before that.
        bits = bits or (64 if self.normalize else 32)
        for formula, value in self._weights().items():
            if value < np.finfo(f"float{bits}").tiny or value == inf:
                raise InputError(
                    f"{formula} is too {'large' if value > 1 else 'small'} for a {bits}-bit float; "
                    "bring these settings closer to 1"
                )


class _Against:
    def __init__(self, kernel: TiledKernel, trees: list[Tree]) -> None:
        self._kernel, self._trees, self._tiler = kernel, trees, kernel._tiler()
        self._columns = self._tiler.blocks(trees)

    def __call__(self, X: Iterable[Tree]) -> np.ndarray:
        x = tree_list(X, "X")
        matrix = np.empty((len(x), len(self._trees)))
        with filling(matrix) as store:
            self._tiler.between(x, self._columns, store)
        return matrix

    def by_node(self, tree: Tree) -> np.ndarray:
        return np.vstack([self._tiler.by_node(tree, self._columns), np.zeros(len(self._trees))])

    def __reduce__(self) -> tuple[Any, ...]:
        """Blocks hold this process's hashes, so another must make its own."""
        return _Against, (self._kernel, self._trees)
