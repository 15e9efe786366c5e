"""SSTK and STK, the classical tree kernels, whose fragments hold whole productions."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, ClassVar

from treekernels.kernels.checks import require_number
from treekernels.kernels.engine.tiled import TiledKernel
from treekernels.utils.errors import InputError

if TYPE_CHECKING:  # numba is imported at the first call
    from treekernels.kernels.engine.tiler import Tiler


@dataclass(frozen=True)
class SSTK(TiledKernel):
    """Collins and Duffy's subset tree kernel: a fragment has all of a node's children, or none.

    Parameters
    ----------
    lam : float, default=0.4
        Decay for each production of a fragment.
    include_leaves : bool, default=True
        Each pair of equal leaves adds `lam`.
    normalize, n_jobs
        As in `PTK`.

    Examples
    --------
    >>> from treekernels import SSTK, Tree
    >>> SSTK(1, include_leaves=False, normalize=False)([Tree.parse("(S (A x) (B y))")])
    array([[6.]])
    """

    lam: float = 0.4
    include_leaves: bool = True
    _: KW_ONLY
    normalize: bool = True
    n_jobs: int | None = None

    _STOPS_ANYWHERE: ClassVar[bool] = True  # else a fragment goes down to the leaves
    _WANTS_WORD_ORDER: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("lam", self.lam)
        if self.include_leaves not in (True, False):
            raise InputError(f"include_leaves must be True or False, not {self.include_leaves!r}")
        self._require_range()

    def _match_factors(self) -> dict[str, float]:
        return {"lam": float(self.lam)}

    def _tiler(self) -> Tiler:
        from treekernels.kernels.engine.delta import Decay
        from treekernels.kernels.engine.encoding import encode_productions
        from treekernels.kernels.engine.tiler import Tiler

        decay = Decay(
            lam=1.0,
            mu=float(self.lam),  # for each production, as Equation 1 has μ for each node
            threshold=0.0,
            per_child=1.0,
            one_leaf=1.0,
            two_leaves=float(self.include_leaves),
            stop=float(self._STOPS_ANYWHERE),
        )
        return Tiler(encode_productions, decay, self.normalize, self.n_jobs)


@dataclass(frozen=True)
class STK(SSTK):
    """The subtree kernel: a fragment is a node with all its descendants.

    Parameters
    ----------
    lam, include_leaves, normalize, n_jobs
        As in `SSTK`.

    Examples
    --------
    >>> from treekernels import STK, Tree
    >>> STK(1, include_leaves=False, normalize=False)([Tree.parse("(S (A x) (B y))")])
    array([[3.]])
    """

    _STOPS_ANYWHERE = False
