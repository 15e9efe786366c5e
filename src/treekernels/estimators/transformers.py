"""scikit-learn transformers: from texts to trees, and from trees to vectors."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from treekernels.estimators.arguments import Estimator, seed_of, texts_of
from treekernels.kernels.algebra import Comparison, Kernel, require_kernel
from treekernels.kernels.checks import tree_list
from treekernels.kernels.distributed_trees import Distributed
from treekernels.kernels.partial_tree import PTK
from treekernels.kernels.subset_tree import SSTK
from treekernels.learning.linear import projection
from treekernels.models.parser import Parser
from treekernels.models.texts import Texts
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError, whole_number
from treekernels.utils.progress import step
from treekernels.utils.threads import batches
from treekernels.utils.vectors import draw_rows

BATCH = 4096  # trees whose kernel values are held at once

Drawing = np.random.RandomState | np.random.Generator | None  # a seed is drawn from these
Seed = int | Drawing


def _trees_of(X: Any) -> Sequence[Tree]:
    """List the trees of an iterable, or of a table with one column."""
    return tree_list(texts_of(X) if len(getattr(X, "shape", ())) == 2 else X, "X")


def _numbered(transformer: Estimator, count: int) -> np.ndarray:
    """Name columns after their transformer's class, as scikit-learn's own are named."""
    return np.array([f"{type(transformer).__name__.lower()}{at}" for at in range(count)], object)


class _Stateless(TransformerMixin, Estimator):
    """A transformer that has nothing to learn."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.transformer_tags.preserves_dtype = False, []
        return tags


@dataclass(eq=False, repr=False)
class TreeMaker(_Stateless, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turns strings or parsed documents into trees of one form. It has nothing to learn.

    Parameters
    ----------
    form : {"clct", "cgrct", "lct", "grct", "loct"}
        The tree form.
    parser, collapsed
        As in TextClassifier.

    Examples
    --------
    >>> import conllu
    >>> from treekernels import TreeMaker
    >>> parsed = conllu.parse("1\\tRun\\trun\\t_\\tVB\\t_\\t0\\troot\\t_\\t_")
    >>> TreeMaker("grct").transform(parsed)
    [Tree.parse('(SYNT##root(POS##VB(LEX##run::v)))')]
    """

    form: str = "clct"
    _: KW_ONLY
    parser: Parser | None = None
    collapsed: bool = True

    def fit(self, X: Any, y: Any = None) -> Self:
        """Do nothing. `transform` works without this call."""
        return self

    def transform(self, X: Any) -> list[Tree]:
        """A tree for each text of a list, an array, a Series or a DataFrame of one column."""
        return list(Texts(texts_of(X), self.parser or Parser(), self.collapsed).trees(self.form))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The name of the one column of trees, which is their form."""
        return np.array([self.form], object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing: trees stay a list, since pandas would make a column of each attribute."""
        return self


@dataclass(eq=False, repr=False)
class Nystroem(TransformerMixin, Estimator):
    """Turns trees into vectors whose dot products estimate `kernel`, for a linear learner.

    Parameters
    ----------
    kernel : Kernel
        It may be indefinite.
    n_components : int
        How many of the trees given to `fit` become landmarks; all, if they are fewer. The vectors
        have at most that many dimensions.
    random_state : int, RandomState or None, default=0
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

    kernel: Kernel
    n_components: int = 1000
    _: KW_ONLY
    random_state: Seed = 0

    def fit(self, X: Iterable[Tree], y: Any = None) -> Self:
        """Draw the landmarks from the trees X, and ignore y."""
        require_kernel(self.kernel)
        count = whole_number("n_components", self.n_components, 1)
        seed = seed_of(self.random_state)
        if not (trees := _trees_of(X)):
            raise InputError("there are no trees to take landmarks from")
        rows = draw_rows(len(trees), count, seed)
        self.component_indices_ = rows
        self.components_ = [trees[row] for row in rows]
        with step("Comparing the landmarks"):
            kernel = self.kernel._fitted(trees)
            self._compare: Comparison = kernel.against(self.components_)
            self._projection: np.ndarray = projection(kernel(self.components_))
        return self

    def transform(self, X: Iterable[Tree]) -> np.ndarray:
        """A row of features for each tree, from its kernel values with the landmarks."""
        check_is_fitted(self)
        trees = _trees_of(X)
        features = np.empty((len(trees), self._projection.shape[1]))
        with step("Comparing"):
            for rows in batches(range(len(trees)), "Comparing", BATCH):
                features[rows] = self._compare(trees[rows.start : rows.stop]) @ self._projection
        return features

    def fit_transform(self, X: Iterable[Tree], y: Any = None) -> np.ndarray:
        """`fit`, and then `transform` of the same trees."""
        trees = _trees_of(X)  # an iterator can be read only once
        return self.fit(trees).transform(trees)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of `transform`'s columns: `nystroem0`, `nystroem1` and so on."""
        check_is_fitted(self)
        return _numbered(self, self._projection.shape[1])


@dataclass(eq=False, repr=False)
class DistributedTrees(_Stateless):
    """A transformer from trees to random vectors whose dot products estimate a tree kernel.

    Parameters
    ----------
    kernel : SSTK, STK, PTK, SPTK or CSPTK
        The kernel to estimate.
    dim : int, default=8192
        An even number, and at least twice the length of a node's vector.
    random_state : int, RandomState or None, default=0
        The seed. Vectors are comparable only under the same one. Unless it is a number, `fit`
        draws it.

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

    kernel: PTK | SSTK
    dim: int = 8192
    random_state: Seed = 0

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Check the parameters and ignore X and y. With a seed, `transform` needs no such call."""
        self.seed_ = seed_of(self.random_state)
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
        with step("Embedding"):
            return self._estimate().vectors(_trees_of(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of `transform`'s columns: `distributedtrees0` and so on."""
        return _numbered(self, self._estimate().dim)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = isinstance(self.random_state, Drawing)
        return tags

    def _estimate(self) -> Distributed:
        check_is_fitted(self)
        seed: Any = self.seed_ if isinstance(self.random_state, Drawing) else self.random_state
        return Distributed(self.kernel, self.dim, seed)
