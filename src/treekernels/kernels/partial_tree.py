"""PTK, SPTK and CSPTK: one formula (engine.py) under three node similarities (similarity.py)."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from treekernels.errors import InputError
from treekernels.kernels.composition import Composition, operator_for
from treekernels.kernels.similarity import Equality, Smoothing
from treekernels.kernels.tiled import TiledKernel
from treekernels.space.word_space import WordSpace

if TYPE_CHECKING:  # numba is imported at the first call
    from treekernels.kernels.tiler import Tiler


@dataclass(frozen=True, kw_only=True)
class PTK(TiledKernel):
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
        super().__post_init__()
        self._require_number("lam", "mu", positive=True)
        self._require_number("terminal_factor")
        if self.formula not in ("kelp", "paper"):
            raise InputError(f"formula must be 'kelp' or 'paper', not {self.formula!r}")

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
