"""The table of kernels that can be named and stored.

A name becomes a KernelSpec, which is plain data, and that is built into a Part, with the kernel.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, Literal, NamedTuple, Protocol

from treekernels.encoders.encoder import Encoder, SentenceEncoder
from treekernels.kernels.algebra import KernelProduct, KernelSum, Scaled
from treekernels.kernels.distributed_trees import Distributed
from treekernels.kernels.engine.tiled import TiledKernel
from treekernels.kernels.learnt_operators import FullAdditive, LexicalFunction
from treekernels.kernels.linear_models import ADD, FADD, RADD, RFADD
from treekernels.kernels.ngrams import BagOfWords, Tfidf
from treekernels.kernels.nonlinear_models import LEXFUNC, MULT, TENSOR
from treekernels.kernels.operators import OPERATORS
from treekernels.kernels.pairs.edits import RoleChanges, WordEdits
from treekernels.kernels.pairs.symmetric import (
    MarkedPairs,
    PhraseAlignment,
    VectorDifferences,
    WordAlignment,
)
from treekernels.kernels.pairs.vectors import ChangedWords, FilledGaps, SentenceChange, WordCover
from treekernels.kernels.partial_tree import CSPTK, PTK, SPTK
from treekernels.kernels.pooled import Pooled, SpanMeans, WeightedAdd
from treekernels.kernels.subset_tree import SSTK, STK
from treekernels.kernels.user_code import UserCode, UserKernel
from treekernels.kernels.weighted_words import WeightedWordPairs
from treekernels.kernels.word_matrices import WordMatrices
from treekernels.trees.forms import FORMS, LEMMAS, OF_RELATIONS, ON_TOKENS, TOKENS, WORDS
from treekernels.utils.errors import InputError

# What a learner gets: values against training rows, a vector for each text, or a pair's features.
Output = Literal["matrix", "vectors", "features"]


class KernelType(NamedTuple):
    """An entry of the table: a class of kernel, and how names and stored models refer to it."""

    cls: Any  # a dataclass. Its fields are its options, and may be space, matrices and n_jobs
    stored: str  # the fields that a saved model holds; `stored:attribute` for a renamed one
    form: str | tuple[str, ...]  # of its trees; or those in which its name may end
    output: Output = "matrix"  # on single texts; "features" marks a kernel for pairs alone
    contextual: bool = False  # whether `ctx_` may give it an encoder as its space
    baseline: bool = False  # whether it ignores the trees' structure
    encoder: type[Encoder] | None = None  # the class of its space, if that is always an encoder


_SSTK = "lam include_leaves normalize n_jobs"
_PTK = "lam mu terminal_factor formula normalize n_jobs"
_SPTK = f"{_PTK} space similarity threshold same_pos syntax_weight power penn_leaves"
_CSPTK = f"{_SPTK} composition same_relation smooth_leaves"
_IDF = "documents frequencies"
_ENCODER = "model layer mean prefix window revision:_revision probe:_probe"
_ORDERED = "gamma means scales"
_weighted = partial(KernelType, stored=f"space {_IDF}", form="grct", contextual=True, baseline=True)
_ordered = partial(KernelType, stored=f"{_ORDERED} {_IDF} space", form=TOKENS, baseline=True)

# The keys and the stored fields are part of saved models, so they must not change.
KERNELS = {
    "sstk": KernelType(SSTK, _SSTK, FORMS),
    "stk": KernelType(STK, _SSTK, FORMS),
    "ptk": KernelType(PTK, _PTK, (*FORMS, *ON_TOKENS)),
    "sptk": KernelType(SPTK, _SPTK, (*FORMS, *ON_TOKENS), contextual=True),
    "csptk": KernelType(CSPTK, _CSPTK, ("clct", "cgrct"), contextual=True),
    "add": KernelType(ADD, "space normalize alpha", "grct", "vectors"),
    "radd": KernelType(RADD, "space normalize alpha", "grct", "vectors"),
    "fadd": KernelType(FADD, "space normalize matrices", "grct", "vectors"),
    "rfadd": KernelType(RFADD, "space normalize matrices", "grct", "vectors"),
    "mult": KernelType(MULT, "space normalize", "grct", "vectors"),
    "tensor": KernelType(TENSOR, "space normalize", "grct"),
    "lexfunc": KernelType(LEXFUNC, "space normalize matrices", "grct", "vectors"),
    "user kernel": KernelType(UserKernel, "code options space", ()),
    "bow": KernelType(BagOfWords, "", LEMMAS, baseline=True),
    "tfidf": KernelType(
        Tfidf, f"words characters {_IDF} tokenizer:_tokenizer", WORDS, baseline=True
    ),
    "pooled": KernelType(Pooled, "space gamma", "grct", baseline=True, encoder=SentenceEncoder),
    "span_means": KernelType(
        SpanMeans, "space gamma between outside", OF_RELATIONS, baseline=True, encoder=Encoder
    ),
    "weighted_add": _weighted(WeightedAdd),
    "align_words": _weighted(WordAlignment, output="features"),
    "align_phrases": _weighted(PhraseAlignment, output="features"),
    "word_edits": _ordered(WordEdits, stored=f"{_ORDERED} {_IDF}"),
    "word_cover": _ordered(WordCover, encoder=Encoder),
    "changed_words": _ordered(ChangedWords, encoder=Encoder),
    "filled_gaps": _ordered(FilledGaps, encoder=Encoder),
    "sentence_change": _ordered(
        SentenceChange, stored=f"{_ORDERED} space", encoder=SentenceEncoder
    ),
    "role_changes": _ordered(RoleChanges, stored=f"{_ORDERED} {_IDF}", form="grct"),
}
_WRAPPERS: dict[str, Any] = {"dt": Distributed, "rel": MarkedPairs, "diff": VectorDifferences}
# The class of the learnt matrices, by the name of the kernel or the operator that takes them.
LEARNT = {"fadd": FullAdditive, "rfadd": FullAdditive, "lexfunc": LexicalFunction}

# Opening a model makes kernels, operators and encoders of these types alone.
STORED_KERNELS: dict[str, tuple[Any, str]] = {
    **{name: (kind.cls, kind.stored) for name, kind in KERNELS.items()},
    "kernel sum": (KernelSum, "k1 k2"),
    "kernel product": (KernelProduct, "k1 k2"),
    "scaled": (Scaled, "factor kernel"),
    "distributed": (Distributed, "kernel dim seed"),
    "word matrices": (WordMatrices, "space axes cues coefficients"),
    "weighted word pairs": (WeightedWordPairs, "space power cues coefficients"),
    "marked": (MarkedPairs, "kernel"),
    "differences": (VectorDifferences, "kernel scales"),
    "sum": (OPERATORS["sum"], "alpha beta"),
    "product": (OPERATORS["product"], ""),
    "dilation": (OPERATORS["dilation"], "factor direction"),
    "support": (OPERATORS["support"], "k"),
    "tensor product": (OPERATORS["tensor"], ""),
    "user operator": (UserCode, "file:files function:name checksum"),  # or a similarity, or a class
    "encoder": (Encoder, _ENCODER),
    "sentence encoder": (SentenceEncoder, _ENCODER),
}


class NamedCode(NamedTuple):
    """A function or a class that a config names in a Python file."""

    key: str  # of the config
    file: Any  # as the config has it or, in the workflow, a `stages.File`
    name: str


class Inputs(Protocol):
    """Where a kernel's space, encoder and matrices come from. Each is asked for only if needed."""

    @property
    def space(self) -> Any: ...
    @property
    def encoder(self) -> str: ...
    @property
    def matrices(self) -> Any: ...  # their folder
    @property
    def threads(self) -> int | None: ...
    def file(self, code: NamedCode) -> str: ...


class Tuning(NamedTuple):
    """The search for a kernel's options: the values to start from, and the candidates."""

    start: dict[str, Any]
    grid: dict[str, list[Any]]
    rows: int  # how many training rows it uses


@dataclass(frozen=True)
class Part:
    """One of a model's kernels, with the tree form that it reads and the output that it gives."""

    name: str
    kernel: Any
    form: str
    output: Output
    tuning: Tuning | None = None
    tuned: dict[str, Any] = field(default_factory=dict)  # the options that were chosen
    sample: int | None = None  # how many training rows the kernel is fitted to; None for all
    width: int = 1  # texts in a row

    def with_options(self, options: Mapping[str, Any]) -> Part:
        """A copy whose kernel has these tuned options."""
        kernel = self.kernel
        for name, value in options.items():
            kernel = _with_option(kernel, name, value)
        return replace(self, kernel=kernel, tuned=dict(options))


class KernelSpec(NamedTuple):
    """A named kernel on a kind of task, with just those settings that it uses."""

    name: str
    type: str
    form: str
    output: Output
    options: dict[str, Any]  # with "layer", if its space is an encoder's
    operator: dict[str, Any] | None = None
    wrapper: str | None = None
    wrapper_options: dict[str, Any] | None = None
    tuning: Tuning | None = None
    sample: int | None = None  # as in Part
    width: int = 1
    code: dict[str, NamedCode] = {}  # by the kernel's field that takes it
    does_without_space: bool = False  # although its class could take one

    @property
    def needs_encoder(self) -> bool:
        return "layer" in self.options or KERNELS[self.type].encoder is not None

    @property
    def needs_space(self) -> bool:
        takes_one = "space" in defaults_of(KERNELS[self.type].cls)
        return takes_one and not (self.needs_encoder or self.does_without_space)

    @property
    def learnt(self) -> Any:
        """The class of the learnt matrices that it needs, if any."""
        return LEARNT.get(self.operator["name"] if self.operator else self.type)

    @property
    def needs_matrices(self) -> bool:
        return self.learnt is not None

    @property
    def is_several_features(self) -> bool:
        """Whether it gives a pair several features, in place of one similarity."""
        return KERNELS[self.type].output == "features"

    @property
    def is_quick_on_pairs(self) -> bool:
        """Whether it compares just the two trees of each pair, and needs no encoder for that."""
        return self.output == "features" and not (KERNELS[self.type].baseline or self.needs_encoder)

    @property
    def can_be_sharded(self) -> bool:
        """Whether the workflow can split its rows among jobs."""
        in_tiles = issubclass(KERNELS[self.type].cls, TiledKernel | UserKernel) and not self.wrapper
        return self.output == "vectors" or self.output == "matrix" and in_tiles

    @property
    def modules(self) -> list[str]:
        """The table's entry and the modules whose edits invalidate this kernel's values."""
        classes = [KERNELS[self.type].cls, _WRAPPERS.get(self.wrapper or "")]
        classes += [self.learnt, UserCode if self.code else None]
        return [f"{__name__}:{self.type}", *(cls.__module__ for cls in classes if cls)]

    def build(self, inputs: Inputs) -> Part:
        """Make the kernel, with the word space, encoder or matrices that it needs."""
        cls, options = KERNELS[self.type].cls, dict(self.options)
        reading = {key: options.pop(key, None) for key in ("prefix", "window")}
        if KERNELS[self.type].encoder is SentenceEncoder:
            options["space"] = SentenceEncoder(inputs.encoder, **reading)
        elif self.needs_encoder:
            options["space"] = Encoder(inputs.encoder, options.pop("layer"), **reading)
        for role, code in self.code.items():
            options[role] = UserCode.of(inputs.file(code), code.name)
        if self.needs_matrices:
            options["composition" if self.operator else "matrices"] = self.learnt.load(
                inputs.matrices
            )
        elif self.operator:
            options["composition"] = operator_of(**self.operator)
        if self.needs_space:
            options["space"] = inputs.space
        if "n_jobs" in defaults_of(cls):
            options["n_jobs"] = inputs.threads
        kernel = cls(**options)
        if self.wrapper:
            kernel = _WRAPPERS[self.wrapper](kernel, **self.wrapper_options or {})
        return Part(
            self.name, kernel, self.form, self.output, self.tuning, {}, self.sample, self.width
        )


def operator_of(name: str, **options: Any) -> Any:
    if foreign := options.keys() - defaults_of(OPERATORS[name]):
        raise InputError(f"the operator {name} has no option {min(foreign)!r}")
    return OPERATORS[name](**options)


def defaults_of(cls: Any) -> dict[str, Any]:
    """A dataclass's fields, each with its default or MISSING."""
    return {each.name: each.default for each in fields(cls)}


def _with_option(kernel: Any, name: str, value: Any) -> Any:
    """Copy a kernel with an option changed: its own, or that of the kernel or encoder inside."""
    if isinstance(kernel, UserKernel):
        return replace(kernel, options=kernel.options | {name: value})
    if name in defaults_of(kernel):
        return replace(kernel, **{name: value})
    inner = "kernel" if "kernel" in defaults_of(kernel) else "space"
    return replace(kernel, **{inner: _with_option(getattr(kernel, inner), name, value)})
