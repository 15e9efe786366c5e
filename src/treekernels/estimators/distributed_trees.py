"""Distributed trees as a scikit-learn transformer."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from treekernels.estimators.parameters import Estimator
from treekernels.kernels.distributed.kernel import Distributed
from treekernels.kernels.partial_tree import PTK
from treekernels.kernels.subset_tree import SSTK
from treekernels.trees.tree import Tree


class DistributedTrees(TransformerMixin, Estimator):
    """A transformer from trees to random vectors whose dot products estimate a tree kernel.

    Parameters
    ----------
    kernel : SSTK, STK, PTK, SPTK or CSPTK
        The kernel to estimate.
    dim : int, default=8192
        An even number, and at least twice the length of a node's vector.
    random_state : int, default=0
        The seed. Vectors are comparable only under the same one.

    Notes
    -----
    The estimate ignores `threshold`, and the matches of a root with other pairs that
    `same_relation=False` allows. A leaf's match with a parent is right only for KeLP's formula with
    a `terminal_factor` of 1.

    Examples
    --------
    >>> DistributedTrees(SSTK(), dim=256).transform([Tree.parse("(S (A x) (B y))")]).shape
    (1, 256)
    """

    def __init__(self, kernel: PTK | SSTK, dim: int = 8192, random_state: int = 0) -> None:
        self.kernel = kernel
        self.dim = dim
        self.random_state = random_state

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Check the parameters and ignore X and y. `transform` works without this call."""
        self._estimate()  # for its checks
        return self

    def transform(self, X: Iterable[Tree]) -> np.ndarray:
        """Embed each tree, independently of the others.

        Parameters
        ----------
        X : iterable of Tree

        Returns
        -------
        ndarray of shape (len(X), dim)
            32-bit rows, of unit length if the kernel is normalised.
        """
        return self._estimate().vectors(X)

    def _estimate(self) -> Distributed:
        return Distributed(self.kernel, self.dim, self.random_state)

    def __sklearn_is_fitted__(self) -> bool:
        return True
