"""PTK, SPTK and CSPTK: the paper's Equation 1 under three node similarities.

Equation 1 is computed in engine/delta.py, and the similarities, Algorithm 1, are stated in
engine/similarity.py.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from math import inf
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from treekernels.encoders.encoder import Encoder
from treekernels.kernels.algebra import Embedding
from treekernels.kernels.checks import Similarity, checked_similarity, require_number
from treekernels.kernels.engine.similarity import Smoothing
from treekernels.kernels.engine.tiled import TiledKernel
from treekernels.kernels.learnt_operators import FullAdditive
from treekernels.kernels.operators import (
    Operator,
    TensorProduct,
    compose_rows,
    operator_for,
    tensor_cosines,
)
from treekernels.kernels.word_matrices import WordMatrices
from treekernels.space.word_space import WordSpace, require_space
from treekernels.trees.forest import Forest
from treekernels.trees.sentence import split_key
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError

if TYPE_CHECKING:  # numba is imported at the first call
    from treekernels.kernels.engine.delta import Decay
    from treekernels.kernels.engine.tiler import Tiler

_NO_VECTORS = WordSpace([], np.empty((0, 0)))


@dataclass(frozen=True, kw_only=True)
class PTK(TiledKernel):
    """The partial tree kernel, in which nodes match if their labels are equal.

    Parameters
    ----------
    lam : float, default=0.4
        Decay for gaps in a sequence of children.
    mu : float, default=0.4
        Decay for depth.
    terminal_factor : float, default=1.0
        Scales the match of a leaf.
    formula : {"kelp", "paper"}, default="kelp"
        As in the authors' code, or as printed in their Equation 1.
    normalize : bool, default=True
        Divide by the two trees' norms.
    n_jobs : int, optional
        Threads, as in joblib: None is one, and -1 is all cores.

    Examples
    --------
    >>> from treekernels import PTK, Tree
    >>> PTK()([Tree.parse("(S (A x) (B y))")], [Tree.parse("(S (A x) (B z))")]).round(2)
    array([[0.77]])
    """

    lam: float = 0.4
    mu: float = 0.4
    terminal_factor: float = 1.0
    formula: str = "kelp"
    normalize: bool = True
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("lam", "mu", "terminal_factor"):
            require_number(name, getattr(self, name))
        if self.formula not in ("kelp", "paper"):
            raise InputError(f"formula must be 'kelp' or 'paper', not {self.formula!r}")
        self._require_range()

    def _match_factors(self) -> dict[str, float]:
        lam, mu = float(self.lam), float(self.mu)
        factors = {"lam * lam": lam * lam, "mu * lam * lam": mu * (lam * lam)}
        for name in ("terminal_factor", "syntax_weight"):
            if factor := float(self._fields().get(name, 0)):  # a 0 is meant to give zeros
                factors[f"{name} * mu * lam * lam"] = factor * mu * (lam * lam)
        return factors

    def _similarity(self) -> Smoothing | None:
        """The node similarity σ, or None if only equal labels match."""
        return None

    def _tiler(self) -> Tiler:
        from treekernels.kernels.engine import encoding
        from treekernels.kernels.engine.tiler import Tiler

        encode = partial(encoding.encode, similarity=self._similarity())
        contextual = bool(self._sources(Encoder))
        return Tiler(encode, self._decay(), self.normalize, self.n_jobs, contextual)

    def _decay(self) -> Decay:
        """Translate the options into the engine's constants."""
        from treekernels.kernels.engine.delta import Decay

        lam, terminal = float(self.lam), float(self.terminal_factor)
        kelp = self.formula == "kelp"
        return Decay(
            lam=lam,
            mu=float(self.mu),
            threshold=0.0,
            per_child=1.0 if kelp else lam**2,
            one_leaf=lam**2 * terminal if kelp else lam**2,
            two_leaves=lam**2 * terminal if kelp else lam * terminal,
        )


@dataclass(frozen=True)
class SPTK(PTK):
    """The smoothed partial tree kernel, in which LEX nodes match by their vectors' cosine.

    Parameters
    ----------
    space : WordSpace or Encoder
        The source of word vectors. Leave it out if you give a `similarity`.
    similarity : callable, optional
        In place of the cosine, a function of two lists of distinct words, such as `dog::n`, that
        returns their matrix of values from -1 to 1. Equal words have 1, whatever it says.
    threshold : float or None, default=0.01
        A similarity under it counts as 0. None keeps all, the negative ones too.
    same_pos : bool, default=True
        Compare only words with the same tag.
    syntax_weight : float, default=1.0
        The similarity of equal nodes that are neither LEX nor COMP (the paper's lw).
    power : int, default=1
        Raise each cosine that passes the threshold to this power, so that close words count more.
    penn_leaves : bool, default=False
        Compare the words of plain Penn brackets as LEX nodes, so `(NNS Dogs)` has `dog::n`. An
        inflected word is lemmatised as English, and what is under `-NONE-` is no word. It cannot
        take an Encoder.
    lam, mu, terminal_factor, formula, normalize, n_jobs
        As in `PTK`.

    Examples
    --------
    >>> from treekernels import SPTK, Tree, WordSpace
    >>> kernel = SPTK(WordSpace(["cat", "dog"], [[1, 0], [0.8, 0.6]]))
    >>> kernel([Tree.parse("(LEX##cat::n)")], [Tree.parse("(LEX##dog::n)")]).round(2)
    array([[0.8]])
    >>> kernel = SPTK(similarity=lambda a, b: [[0.5 * (x[0] == y[0]) for y in b] for x in a])
    >>> kernel([Tree.parse("(LEX##cat::n)")], [Tree.parse("(LEX##cow::n)")]).round(2)
    array([[0.5]])
    """

    space: WordSpace | Encoder | None = None
    _: KW_ONLY
    similarity: Similarity | None = None
    threshold: float | None = 0.01
    same_pos: bool = True
    syntax_weight: float = 1.0
    power: int = 1
    penn_leaves: bool = False

    _COMPOSES: ClassVar[bool] = False  # and so needs vectors, whatever compares its words

    def __post_init__(self) -> None:
        require_number("syntax_weight", self.syntax_weight)
        super().__post_init__()
        if self.threshold is not None:
            require_number("threshold", self.threshold, most=max(1, self.syntax_weight))
        require_number("power", self.power, 1, 16, whole=True)
        if self.similarity is not None:
            if not callable(self.similarity):
                raise TypeError(f"similarity must be a function, not {self.similarity!r:.60}")
            if self._COMPOSES:
                require_space(self.space)
            elif self.space is not None:
                raise InputError("give SPTK a space or a similarity, not both")
        elif not isinstance(self.space, Encoder):
            require_space(self.space)
        elif self.penn_leaves:
            raise InputError(
                "penn_leaves needs a word space; an encoder reads sentences, which brackets lack"
            )

    def _decay(self) -> Decay:
        decay, threshold = super()._decay(), -inf if self.threshold is None else self.threshold
        return decay._replace(
            threshold=float(threshold),
            power=int(self.power),
            syntax_weight=float(self.syntax_weight),
        )

    def _forest(self, trees: Iterable[Tree]) -> Forest:
        from treekernels.kernels.engine.description import with_penn_words

        forest = Forest.of(trees)
        if self.penn_leaves and isinstance(space := self.space or _NO_VECTORS, WordSpace):
            return with_penn_words(forest, space)
        return forest

    def _similarity(self, **options: Any) -> Smoothing:
        if self.similarity is not None:
            options["compare_words"] = partial(checked_similarity, self.similarity)
        return Smoothing(self.space or _NO_VECTORS, same_pos=self.same_pos, **options)

    def _embedding(self, trees: Forest) -> Embedding | None:
        """On a text's tokens alone, it sums a power of the cosine over all pairs of words."""
        words_only = self.normalize and not self.syntax_weight and self.power > 1
        tokens = np.diff(trees.token_start)
        is_flat = (trees.sizes == tokens + 1) & (trees.arity[trees.start[:-1]] == tokens)
        if not (words_only and is_flat.all() and isinstance(self.space, Encoder)):
            return None
        # A relation's tokens are tagged with their roles, which the matrices would not see.
        has_tags = any(split_key(key)[1] for _, key in trees.labels.names(np.unique(trees.label)))
        return None if has_tags else WordMatrices.of(self.space, trees)


@dataclass(frozen=True, kw_only=True)
class CSPTK(SPTK):
    """The compositionally smoothed partial tree kernel: COMP nodes match by composed vectors.

    Parameters
    ----------
    composition : {"sum", "product", "dilation", "support", "tensor"} or callable, default="sum"
        An operator's name; a `Sum`, `Product`, `Dilation`, `SupportSubspace`, `TensorProduct`,
        `FullAdditive` or `LexicalFunction`; or any function of a head's vector and a modifier's.
    same_relation : bool, default=True
        Compare only COMP nodes with the same relation. KeLP's default is False.
    smooth_leaves : bool, default=True
        Compare LEX nodes as SPTK does. KeLP behaves as False.
    similarity : callable, optional
        As in `SPTK`, for LEX nodes and for two roots. Other COMP nodes need a WordSpace as before.
    space, threshold, same_pos, syntax_weight, power, penn_leaves
        As in `SPTK`.
    lam, mu, terminal_factor, formula, normalize, n_jobs
        As in `PTK`.

    Examples
    --------
    >>> from treekernels import CSPTK, Tree, WordSpace
    >>> space = WordSpace(["feed", "cat", "dog"], [[0, 0, 1], [1, 0, 0], [0.8, 0.6, 0]])
    >>> cat, dog = (Tree.parse(f"(COMP##dobj<feed::v,{noun}::n>)") for noun in ("cat", "dog"))
    >>> CSPTK(space)([cat], [dog]).round(2)
    array([[0.9]])
    """

    composition: str | Operator = "sum"
    same_relation: bool = True
    smooth_leaves: bool = True

    _COMPOSES = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(operator := operator_for(self.composition), FullAdditive):
            operator._check_space(self.space)

    def _similarity(self, **_: Any) -> Smoothing:
        operator = operator_for(self.composition)
        return super()._similarity(
            composition=partial(compose_rows, operator),
            compare_composed=tensor_cosines if type(operator) is TensorProduct else None,
            same_relation=self.same_relation,
            smooth_leaves=self.smooth_leaves,
        )
