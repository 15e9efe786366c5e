"""PTK, SPTK and CSPTK: one formula (engine.py) under three node similarities (similarity.py)."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from math import isfinite
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from treekernels.errors import InputError
from treekernels.kernels.composition import Composition, operator_for
from treekernels.kernels.matrices import into
from treekernels.kernels.similarity import Equality, Smoothing
from treekernels.space.word_space import WordSpace
from treekernels.trees.tree import Tree

if TYPE_CHECKING:  # numba is imported at the first call
    from treekernels.kernels.tiler import Tiler


@dataclass(frozen=True, kw_only=True)
class PTK:
    """The partial tree kernel: nodes match if their labels are equal.

    lam: decay for gaps in a sequence of children.
    mu: decay for depth.
    terminal_factor: scales the match of a leaf.
    formula: "kelp" as in the authors' code, or "paper" as printed in Equation 1.
    normalize: divide by the two trees' norms.
    n_jobs: threads, as in joblib: None is one, -1 is all cores.
    """

    lam: float = 0.4
    mu: float = 0.4
    terminal_factor: float = 1.0
    formula: str = "kelp"
    normalize: bool = True
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        self._require_number("lam", "mu", positive=True)
        self._require_number("terminal_factor")
        if self.formula not in ("kelp", "paper"):
            raise InputError(f"formula must be 'kelp' or 'paper', not {self.formula!r}")
        if self.n_jobs is not None and not (isinstance(self.n_jobs, Integral) and self.n_jobs):
            raise InputError(f"n_jobs must be None or a non-zero integer, not {self.n_jobs!r}")

    def __call__(self, X: Iterable[Tree], Y: Iterable[Tree] | None = None) -> np.ndarray:
        """The matrix of shape (len(X), len(Y)). Without Y, the Gram matrix of X."""
        x = tree_list(X, "X")
        if Y is not None:
            return self.against(Y)(x)
        matrix = np.empty((len(x), len(x)))
        self._tiler().upper(x, into(matrix, mirrored=True))
        return matrix

    def against(self, Y: Iterable[Tree]) -> Callable[[Iterable[Tree]], np.ndarray]:
        """A function of X that gives `kernel(X, Y)`, with the work on Y done once, here."""
        return _Against(self, tree_list(Y, "Y"))

    def paired(self, X: Iterable[Tree], Y: Iterable[Tree]) -> np.ndarray:
        """K(X[i], Y[i]) for each i, of shape (len(X),)."""
        x, y = tree_list(X, "X"), tree_list(Y, "Y")
        if len(x) != len(y):
            raise InputError(f"paired needs as many trees in X as in Y, not {len(x)} and {len(y)}")
        return self._tiler().paired(x, y)

    def diag(self, X: Iterable[Tree]) -> np.ndarray:
        """K(X[i], X[i]) for each i, of shape (len(X),)."""
        x = tree_list(X, "X")
        values = self._tiler().paired(x, x)
        return (values > 0).astype(float) if self.normalize else values

    def _similarity(self) -> Equality:
        return Equality()

    def _tiler(self) -> Tiler:
        from treekernels.kernels.engine import Decay
        from treekernels.kernels.tiler import Tiler

        lam, terminal = float(self.lam), float(self.terminal_factor)
        kelp = self.formula == "kelp"
        decay = Decay(
            lam=lam,
            mu=float(self.mu),
            threshold=float(getattr(self, "threshold", 0)),
            per_child=1.0 if kelp else lam**2,
            one_leaf=lam**2 * terminal if kelp else lam**2,
            two_leaves=lam**2 * terminal if kelp else lam * terminal,
        )
        return Tiler(self._similarity(), decay, self.normalize, self.n_jobs)

    def _require_number(self, *names: str, positive: bool = False) -> None:
        for name in names:
            value = getattr(self, name)
            if not (isinstance(value, Real) and isfinite(value)) or value < 0:
                raise InputError(f"{name} must be a finite number, not negative; got {value!r}")
            if positive and not value:
                raise InputError(f"{name} must be above 0")


@dataclass(frozen=True)
class SPTK(PTK):
    """The smoothed PTK: LEX nodes match by the cosine of their vectors in `space`.

    threshold: a similarity under it counts as 0.
    same_pos: compare only words with the same tag.
    syntax_weight: the similarity of equal nodes that are neither LEX nor COMP (the paper's lw).
    """

    space: WordSpace
    _: KW_ONLY
    threshold: float = 0.01
    same_pos: bool = True
    syntax_weight: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_number("threshold", "syntax_weight")
        if not isinstance(self.space, WordSpace):
            raise TypeError(f"space must be a WordSpace, not {type(self.space).__name__}")

    def _similarity(self) -> Smoothing:
        return Smoothing(self.space, same_pos=self.same_pos, syntax_weight=self.syntax_weight)


@dataclass(frozen=True, kw_only=True)
class CSPTK(SPTK):
    """The compositionally smoothed PTK: COMP nodes match by the cosine of composed vectors.

    composition: "sum", "product" or "dilation", or a Sum, Product or Dilation object.
    same_relation: compare only COMP nodes with the same relation. KeLP's default is False.
    smooth_leaves: compare LEX nodes as SPTK does. KeLP behaves as False.
    """

    composition: str | Composition = "sum"
    same_relation: bool = True
    smooth_leaves: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        operator_for(self.composition)

    def _similarity(self) -> Smoothing:
        return Smoothing(
            self.space,
            same_pos=self.same_pos,
            syntax_weight=self.syntax_weight,
            composition=operator_for(self.composition),
            same_relation=self.same_relation,
            smooth_leaves=self.smooth_leaves,
        )


class _Against:
    def __init__(self, kernel: PTK, trees: list[Tree]) -> None:
        self._kernel, self._trees, self._tiler = kernel, trees, kernel._tiler()
        self._columns = self._tiler.parts(trees)

    def __call__(self, X: Iterable[Tree]) -> np.ndarray:
        x = tree_list(X, "X")
        matrix = np.empty((len(x), len(self._trees)))
        self._tiler.between(x, self._columns, into(matrix))
        return matrix

    def __reduce__(self) -> tuple[Any, ...]:
        """Blocks hold this process's hashes, so another must make its own."""
        return _Against, (self._kernel, self._trees)


def tree_list(items: Iterable[Tree], name: str) -> list[Tree]:
    if isinstance(items, Tree | str):
        raise TypeError(f"{name} must be a list of trees, not one {type(items).__name__}")
    trees = list(items)
    for index, tree in enumerate(trees):
        if not isinstance(tree, Tree):
            raise TypeError(f"{name}[{index}] is a {type(tree).__name__}; make it with Tree.parse")
    return trees
