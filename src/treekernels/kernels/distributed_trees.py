"""A tree kernel's estimate by distributed trees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from treekernels.encoders.encoder import Encoder
from treekernels.kernels.algebra import Kernel
from treekernels.kernels.partial_tree import PTK, SPTK
from treekernels.kernels.subset_tree import SSTK
from treekernels.kernels.vector_kernel import VectorKernel
from treekernels.trees.forest import Forest
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.threads import cut, one_blas_thread

if TYPE_CHECKING:  # numba is imported at the first call
    from treekernels.kernels.engine.fragments import SubtreeDag

BATCH_CELLS = 2**22  # nodes times dimensions: more would share more subtrees, but leave the cache
MOST_AT_ONCE = 10_000  # nodes of one text that each have a vector at the same time


@dataclass(frozen=True)
class Distributed(VectorKernel):
    """The dot product of random vectors of `dim` dimensions, which estimates `kernel`."""

    kernel: PTK | SSTK
    dim: int = 8192
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.kernel, PTK | SSTK):
            raise TypeError(f"kernel must be an SSTK, STK, PTK, SPTK or CSPTK, not {self.kernel!r}")
        self.kernel._require_range(32)
        if isinstance(self.kernel, SPTK) and self.kernel.power != 1:
            raise InputError("distributed trees cannot estimate a kernel with a power")
        sigma = self.kernel._similarity() if isinstance(self.kernel, SPTK) else None
        if sigma and (sigma.compare_words or sigma.compare_composed):
            raise InputError(
                "distributed trees need a vector for each node, which a similarity of your own "
                "and the tensor product do not give; take the exact kernel, or landmarks"
            )
        if not isinstance(self.dim, Integral) or self.dim < 2 or self.dim % 2:
            raise InputError(f"dim must be an even number from 2, not {self.dim!r}")
        if not isinstance(self.seed, Integral):
            raise InputError(f"random_state must be an integer, not {self.seed!r}")

    @property
    def normalize(self) -> bool:  # type: ignore[override]
        return self.kernel.normalize

    def _parts(self) -> list[Kernel]:
        return [self.kernel]

    @property
    def _dim(self) -> int:
        return self.dim

    def _raw_vectors(self, trees: Sequence[Tree]) -> np.ndarray:
        from treekernels.kernels.engine.fragments import sum_by_tree

        rows = forest = self.kernel._forest(trees).apart()[0]
        if not self._sources(Encoder):  # then sentences need nothing of each other
            rows = forest.by_tree()
        elif forest.sizes.max() > MOST_AT_ONCE:
            raise InputError(
                f"with an encoder, a distributed tree has at most {MOST_AT_ONCE:,} nodes; for "
                "such long texts, give it a word space, or take the exact kernel"
            )
        runs = cut(rows.sizes.tolist(), lambda size: size * self.dim, BATCH_CELLS)
        with one_blas_thread():
            sums = np.vstack([sum_by_tree(*self._fragments(rows[run])) for run, _ in runs])
        if len(rows) > len(forest):
            sums = np.add.reduceat(sums, rows.start.searchsorted(forest.start[:-1]))
        return sums * (2 / self.dim) ** 0.5

    def _node_vectors(self, tree: Tree) -> np.ndarray:
        if tree.size > MOST_AT_ONCE:
            raise InputError(
                f"a distributed tree is split among at most {MOST_AT_ONCE:,} nodes, but this text "
                f"has {tree.size:,}; take a part of it, or the exact kernel"
            )
        forest, origin = self.kernel._forest([tree]).apart()
        (dag, sums), vectors = self._fragments(forest), np.zeros((tree.size, self.dim), np.float32)
        np.add.at(vectors, origin, sums[dag.at_node])
        return vectors * (2 / self.dim) ** 0.5

    def _fragments(self, forest: Forest) -> tuple[SubtreeDag, np.ndarray]:
        """Sum each distinct subtree's fragments, with real and imaginary parts side by side."""
        from treekernels.kernels.engine import fragments

        kernel, bins, seed = self.kernel, int(self.dim) // 2, int(self.seed)
        # A dot product multiplies two trees' weights, so each gets the square root.
        if isinstance(kernel, SSTK):
            similarity, recurrence = None, fragments.subset_trees
            squares = [kernel.lam * kernel.include_leaves, kernel.lam, kernel._STOPS_ANYWHERE]
        else:
            similarity, recurrence = kernel._similarity(), fragments.partial_trees
            decay = kernel._decay()
            lam, mu = decay.lam, decay.mu
            squares = [mu * decay.two_leaves, mu * lam**2, mu, decay.per_child, lam**2]
        syntax_weight = kernel.syntax_weight if isinstance(kernel, SPTK) else 1
        vectors, label = fragments.label_vectors(forest, similarity, syntax_weight, seed, bins)
        dag, shuffles = fragments.dag_of(forest, label), fragments.random_shuffles(seed, bins)
        s = recurrence(dag, vectors, shuffles, np.sqrt(squares, dtype=np.float32))
        return dag, s.view(np.float32)
