"""Kernels that are the dot product of one vector for each tree."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np

from treekernels.kernels.algebra import Cache, Embedding, Kernel, Prepared
from treekernels.kernels.checks import paired_lists, tree_list
from treekernels.trees.forest import Forest
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.threads import batches


class VectorKernel(Prepared, Kernel):
    """Base class of the kernels that embed each tree as a dense vector."""

    normalize: bool
    _HAS_VECTORS = True

    @property
    @abstractmethod
    def _dim(self) -> int: ...

    @abstractmethod
    def _raw_vectors(self, trees: Sequence[Tree]) -> np.ndarray: ...

    @abstractmethod
    def _node_vectors(self, tree: Tree) -> np.ndarray:
        """Split a tree's unnormalised vector into a row for each of `tree.nodes()`."""

    def vectors(self, X: Iterable[Tree]) -> np.ndarray:
        """Embed trees as the vectors whose dot products are the kernel's values.

        Parameters
        ----------
        X : iterable of Tree

        Returns
        -------
        ndarray of shape (len(X), dim)
            32-bit rows. If the kernel is normalised, each has unit length or is zero.
        """
        trees = tree_list(X, "X")
        vectors, top = np.empty((len(trees), self._dim), np.float32), 0
        for batch in batches(trees, "Embedding", 256):
            raw = self._raw_vectors(batch)
            if not (finite := np.isfinite(raw).all(axis=1)).all():
                raise InputError(
                    f"the vector of tree {top + finite.argmin()} (from 0) is too large for 32 bits"
                )
            vectors[top : top + len(batch)] = raw * self._scales(raw)
            top += len(batch)
        return vectors

    def _embedding(self, trees: Forest) -> Embedding:
        return self

    def _dots_by_node(self, tree: Tree, weights: np.ndarray) -> np.ndarray:
        return self._vector_by_node(tree) @ weights

    def _scales(self, raw: np.ndarray) -> np.ndarray | float:
        """The factor that normalises each row: 0 for a zero row, and 1 without `normalize`."""
        if not self.normalize:
            return 1.0
        norms = np.linalg.norm(raw.astype(float), axis=-1, keepdims=True)
        return 1 / np.where(norms, norms, np.inf)

    def __call__(self, X: Iterable[Tree], Y: Iterable[Tree] | None = None) -> np.ndarray:
        if Y is not None:
            return self.against(Y)(X)
        x = self.vectors(X).astype(float)
        return x @ x.T

    def _prepare(self, y: list[Tree]) -> np.ndarray:
        return self.vectors(y).astype(float)

    def _compare(self, prepared: np.ndarray, x: list[Tree]) -> np.ndarray:
        return self.vectors(x) @ prepared.T

    def paired(self, X: Iterable[Tree], Y: Iterable[Tree]) -> np.ndarray:
        x, y = (batches(trees, "Comparing") for trees in paired_lists(X, Y))
        both = ((self.vectors(a), self.vectors(b)) for a, b in zip(x, y, strict=True))
        return np.concatenate([np.empty(0), *(np.vecdot(a, b, dtype=float) for a, b in both)])

    def diag(self, X: Iterable[Tree]) -> np.ndarray:
        x = self.vectors(X)
        return x.any(axis=1).astype(float) if self.normalize else np.vecdot(x, x, dtype=float)

    def _gram(self, trees: Sequence[Tree], cache: Cache | None = None) -> np.ndarray:
        return self(trees).astype(np.float32)

    def _by_node(self, prepared: np.ndarray, tree: Tree) -> np.ndarray:
        return self._dots_by_node(tree, prepared.T)

    def _by_node_pair(self, a: Tree, b: Tree) -> np.ndarray:
        return self._vector_by_node(a)[:-1] @ self._vector_by_node(b)[:-1].T

    def _vector_by_node(self, tree: Tree) -> np.ndarray:
        """Split a tree's vector into a row for each node, and a zero row for the whole tree.

        The root gets what rounding leaves, so the rows add up exactly.
        """
        nodes = self._node_vectors(tree).astype(float)
        nodes *= self._scales(nodes.sum(axis=0))
        nodes[0] += self.vectors([tree])[0] - nodes.sum(axis=0)
        return np.vstack([nodes, np.zeros(nodes.shape[1])])
