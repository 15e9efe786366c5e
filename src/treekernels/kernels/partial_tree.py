"""PTK, SPTK and CSPTK: Equation 1 (engine/delta.py) under three node similarities."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from functools import partial
from math import inf
from typing import TYPE_CHECKING, Any

from treekernels.kernels.composition.operators import (
    Composition,
    Operator,
    compose_rows,
    operator_for,
)
from treekernels.kernels.engine.in_context import InContext
from treekernels.kernels.engine.similarity import Equality, Smoothing
from treekernels.kernels.engine.tiled import TiledKernel
from treekernels.space.encoder import Encoder
from treekernels.space.word_space import WordSpace, require_space
from treekernels.utils.errors import InputError

if TYPE_CHECKING:  # numba is imported at the first call
    from treekernels.kernels.engine.delta import Decay
    from treekernels.kernels.engine.tiler import Tiler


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
        from treekernels.kernels.engine import blocks, delta
        from treekernels.kernels.engine.tiler import Tiler

        encode = partial(blocks.encode, similarity=self._similarity())
        return Tiler(encode, partial(delta.tile, self._decay()), self.normalize, self.n_jobs)

    def _decay(self) -> Decay:
        from treekernels.kernels.engine.delta import Decay

        threshold = getattr(self, "threshold", 0)
        lam, terminal = float(self.lam), float(self.terminal_factor)
        kelp = self.formula == "kelp"
        return Decay(
            lam=lam,
            mu=float(self.mu),
            threshold=-inf if threshold is None else float(threshold),
            per_child=1.0 if kelp else lam**2,
            one_leaf=lam**2 * terminal if kelp else lam**2,
            two_leaves=lam**2 * terminal if kelp else lam * terminal,
        )


@dataclass(frozen=True)
class SPTK(PTK):
    """The smoothed PTK: LEX nodes match by the cosine of their vectors in `space`.

    space: a WordSpace, or an Encoder.
    threshold: a similarity under it counts as 0. None keeps all, the negative ones too.
    same_pos: compare only words with the same tag.
    syntax_weight: the similarity of equal nodes that are neither LEX nor COMP (the paper's lw).
    """

    space: WordSpace | Encoder
    _: KW_ONLY
    threshold: float | None = 0.01
    same_pos: bool = True
    syntax_weight: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.threshold is not None:
            self._require_number("threshold")
        self._require_number("syntax_weight")
        if not isinstance(self.space, Encoder):
            require_space(self.space)

    def _similarity(self, **options: Any) -> Smoothing:
        options |= {"same_pos": self.same_pos, "syntax_weight": self.syntax_weight}
        if isinstance(self.space, Encoder):
            return InContext(self.space, **options)
        return Smoothing(self.space, **options)


@dataclass(frozen=True, kw_only=True)
class CSPTK(SPTK):
    """The compositionally smoothed PTK: COMP nodes match by the cosine of composed vectors.

    composition: "sum", "product", "dilation" or "support"; a Sum, Product, Dilation,
        SupportSubspace or FullAdditive; or any function from a head's and a modifier's vector.
    same_relation: compare only COMP nodes with the same relation. KeLP's default is False.
    smooth_leaves: compare LEX nodes as SPTK does. KeLP behaves as False.
    """

    composition: str | Operator = "sum"
    same_relation: bool = True
    smooth_leaves: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(operator := operator_for(self.composition), Composition):
            operator._check_space(self.space)

    def _similarity(self, **_: Any) -> Smoothing:
        return super()._similarity(
            composition=partial(compose_rows, operator_for(self.composition)),
            same_relation=self.same_relation,
            smooth_leaves=self.smooth_leaves,
        )
