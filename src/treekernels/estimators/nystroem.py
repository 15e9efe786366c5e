"""The Nyström map as a scikit-learn transformer."""

from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from treekernels.estimators.parameters import Estimator
from treekernels.kernels.algebra import Kernel, require_kernel, tree_list
from treekernels.learning.landmarks import projection
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.vectors import draw_rows

BATCH = 4096  # trees whose kernel values are held at once


class Nystroem(TransformerMixin, Estimator):
    """Turns trees into vectors whose dot products estimate `kernel`, for a linear learner.

    Parameters
    ----------
    kernel : Kernel
        It may be indefinite.
    n_components : int
        How many of the trees given to `fit` become landmarks; all, if they are fewer. The vectors
        have at most that many dimensions.
    random_state : int or None
        Seeds the draw.

    Attributes
    ----------
    components_, component_indices_
        The landmarks, and their indices.

    Examples
    --------
    >>> from treekernels import PTK, Nystroem, Tree
    >>> trees = [Tree.parse(f"(S (A {word}))") for word in "wxyz"]
    >>> Nystroem(PTK(), 3).fit_transform(trees).shape
    (4, 3)
    """

    _compare: Callable[[list[Tree]], np.ndarray]
    _projection: np.ndarray

    def __init__(
        self, kernel: Kernel, n_components: int = 1000, *, random_state: int | None = 0
    ) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: Iterable[Tree], y: Any = None) -> Self:
        require_kernel(self.kernel)
        if not isinstance(self.n_components, Integral) or self.n_components < 1:
            raise InputError(f"n_components must be a positive integer, not {self.n_components!r}")
        if not (self.random_state is None or isinstance(self.random_state, Integral)):
            raise TypeError(f"random_state must be an integer or None, not {self.random_state!r}")
        if not (trees := tree_list(X, "X")):
            raise InputError("there are no trees to take landmarks from")
        rows = draw_rows(len(trees), self.n_components, self.random_state)
        self.component_indices_ = rows
        self.components_ = [trees[row] for row in rows]
        kernel = self.kernel._fitted(trees)
        self._compare = kernel.against(self.components_)
        self._projection = projection(kernel(self.components_))
        return self

    def transform(self, X: Iterable[Tree]) -> np.ndarray:
        check_is_fitted(self)
        trees = tree_list(X, "X")
        features = np.empty((len(trees), self._projection.shape[1]))
        for start in range(0, len(trees), BATCH):
            rows = slice(start, start + BATCH)
            features[rows] = self._compare(trees[rows]) @ self._projection
        return features

    def fit_transform(self, X: Iterable[Tree], y: Any = None) -> np.ndarray:
        trees = tree_list(X, "X")  # an iterator can be read only once
        return self.fit(trees).transform(trees)
