"""The table of kernels, and what a kernel's name says.

A name is `[tuned_][dt_|rel_|diff_][ctx_]TYPE[_OPERATOR][_FORM]`, as in `tuned_ctx_csptk_sum_clct`.
After `tuned_` it may also be a name from the config's `kernels`.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from typing import Any, Literal, NamedTuple, Protocol

from treekernels.encoders.encoder import Encoder, SentenceEncoder
from treekernels.kernels.algebra import KernelProduct, KernelSum, Scaled
from treekernels.kernels.between_pairs import MarkedPairs, VectorDifferences
from treekernels.kernels.composition.full_additive import FullAdditive
from treekernels.kernels.composition.linear_models import ADD, FADD, RADD, RFADD
from treekernels.kernels.composition.operators import OPERATORS, UserOperator
from treekernels.kernels.distributed.kernel import Distributed
from treekernels.kernels.engine.tiled import TiledKernel
from treekernels.kernels.ngrams import BagOfWords, Tfidf
from treekernels.kernels.pairs.base import OrderedPairs
from treekernels.kernels.pairs.edits import WordEdits
from treekernels.kernels.pairs.roles import RoleChanges
from treekernels.kernels.pairs.vectors import ChangedWords, FilledGaps, SentenceChange, WordCover
from treekernels.kernels.partial_tree import CSPTK, PTK, SPTK
from treekernels.kernels.pooled import Pooled, SpanMeans
from treekernels.kernels.subset_tree import SSTK, STK
from treekernels.kernels.weighted_words import PhraseAlignment, WeightedAdd, WordAlignment
from treekernels.models.config import Config
from treekernels.models.tasks import Task
from treekernels.trees.forms import FORMS, LEMMAS, OF_RELATIONS, ON_TOKENS, TOKENS, WORDS
from treekernels.utils.errors import InputError, located

# What a learner gets: values against training rows, a vector for each text, or a pair's features.
Output = Literal["matrix", "vectors", "features"]


class KernelType(NamedTuple):
    cls: Any  # a dataclass. Its fields are its options, and may be space, matrices and n_jobs
    form: str | tuple[str, ...]  # of its trees; or those in which its name may end
    output: Output = "matrix"  # on single texts, for which "features" is no use
    contextual: bool = False  # whether `ctx_` may give it an encoder as its space
    baseline: bool = False  # else `--kernel` takes it
    encoder: type[Encoder] | None = None  # its space, even without `ctx_`


KERNELS = {
    "sstk": KernelType(SSTK, FORMS),
    "stk": KernelType(STK, FORMS),
    "ptk": KernelType(PTK, (*FORMS, *ON_TOKENS)),
    "sptk": KernelType(SPTK, (*FORMS, *ON_TOKENS), contextual=True),
    "csptk": KernelType(CSPTK, ("clct", "cgrct"), contextual=True),
    "add": KernelType(ADD, "grct", "vectors"),
    "radd": KernelType(RADD, "grct", "vectors"),
    "fadd": KernelType(FADD, "grct", "vectors"),
    "rfadd": KernelType(RFADD, "grct", "vectors"),
    "bow": KernelType(BagOfWords, LEMMAS, baseline=True),
    "tfidf": KernelType(Tfidf, WORDS, baseline=True),
    "pooled": KernelType(Pooled, "grct", baseline=True, encoder=SentenceEncoder),
    "span_means": KernelType(SpanMeans, OF_RELATIONS, baseline=True, encoder=Encoder),
    "weighted_add": KernelType(WeightedAdd, "grct", contextual=True, baseline=True),
    "align_words": KernelType(WordAlignment, "grct", "features", contextual=True, baseline=True),
    "align_phrases": KernelType(
        PhraseAlignment, "grct", "features", contextual=True, baseline=True
    ),
    "word_edits": KernelType(WordEdits, TOKENS, baseline=True),
    "word_cover": KernelType(WordCover, TOKENS, baseline=True, encoder=Encoder),
    "changed_words": KernelType(ChangedWords, TOKENS, baseline=True, encoder=Encoder),
    "filled_gaps": KernelType(FilledGaps, TOKENS, baseline=True, encoder=Encoder),
    "sentence_change": KernelType(SentenceChange, TOKENS, baseline=True, encoder=SentenceEncoder),
    "role_changes": KernelType(RoleChanges, "grct", baseline=True),
}
_WRAPPERS: dict[str, Any] = {"dt": Distributed, "rel": MarkedPairs, "diff": VectorDifferences}
_LEARNT = {"name": "fadd"}  # the operator that takes the learnt matrices

# The names are part of the stored form. Opening a model makes kernels of no other type.
STORED_TYPES: dict[str, Any] = {
    **{name: kind.cls for name, kind in KERNELS.items()},
    **OPERATORS,
    "matrices": FullAdditive,
    **{"kernel sum": KernelSum, "kernel product": KernelProduct, "scaled": Scaled},
    **{"distributed": Distributed, "marked": MarkedPairs, "differences": VectorDifferences},
    **{"encoder": Encoder, "sentence encoder": SentenceEncoder, "user operator": UserOperator},
}


class Inputs(Protocol):
    """Where a kernel's space, encoder and matrices come from. Each is asked for only if needed."""

    @property
    def space(self) -> Any: ...
    @property
    def encoder(self) -> str: ...
    @property
    def matrices(self) -> Any: ...
    @property
    def threads(self) -> int | None: ...
    def file(self, reference: str) -> str: ...


class Tuning(NamedTuple):
    start: dict[str, Any]
    grid: dict[str, list[Any]]
    rows: int  # of the sample


@dataclass(frozen=True)
class Part:
    """A kernel as one part of a model."""

    name: str
    kernel: Any
    form: str
    output: Output
    tuning: Tuning | None = None
    tuned: dict[str, Any] = field(default_factory=dict)  # the options that were chosen
    sample: int | None = None  # of the training rows, to which it is fitted in place of all
    width: int = 1  # texts in a row

    def with_options(self, options: Mapping[str, Any]) -> Part:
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

    @property
    def needs_encoder(self) -> bool:
        return "layer" in self.options or KERNELS[self.type].encoder is not None

    @property
    def needs_space(self) -> bool:
        return "space" in _fields(KERNELS[self.type].cls) and not self.needs_encoder

    @property
    def needs_matrices(self) -> bool:
        return "matrices" in _fields(KERNELS[self.type].cls) or self.operator == _LEARNT

    @property
    def can_be_sharded(self) -> bool:
        tiled = issubclass(KERNELS[self.type].cls, TiledKernel) and not self.wrapper
        return self.output == "vectors" or self.output == "matrix" and tiled

    @property
    def modules(self) -> list[str]:
        """Where its code is."""
        classes = [KERNELS[self.type].cls, _WRAPPERS.get(self.wrapper or "")]
        classes += [FullAdditive if self.needs_matrices else None, self.operator and UserOperator]
        return [cls.__module__ for cls in classes if cls]

    def build(self, inputs: Inputs) -> Part:
        cls, options = KERNELS[self.type].cls, dict(self.options)
        prefix = options.pop("prefix", "")
        if KERNELS[self.type].encoder is SentenceEncoder:
            options["space"] = SentenceEncoder(inputs.encoder, prefix=prefix)
        elif self.needs_encoder:
            options["space"] = Encoder(inputs.encoder, options.pop("layer"), prefix=prefix)
        if self.needs_matrices:
            options["composition" if self.operator else "matrices"] = inputs.matrices
        elif self.operator and "file" in self.operator:
            file = inputs.file(self.operator["file"])
            options["composition"] = UserOperator.of(file, self.operator["function"])
        elif self.operator:
            options["composition"] = _operator(**self.operator)
        if self.needs_space:
            options["space"] = inputs.space
        kernel = cls(**options, **({"n_jobs": inputs.threads} if "n_jobs" in _fields(cls) else {}))
        if self.wrapper:
            kernel = _WRAPPERS[self.wrapper](kernel, **self.wrapper_options or {})
        return Part(
            self.name, kernel, self.form, self.output, self.tuning, {}, self.sample, self.width
        )


def kernel_spec(name: str, task: Task, config: Config) -> KernelSpec:
    tuned, plain = name.startswith("tuned_"), name.removeprefix("tuned_")
    own = dict(config["kernels"].get(plain, {}))
    match = re.fullmatch(r"(?s)(?:(dt|rel|diff)_)?(ctx_)?(.*)", own.pop("kernel", plain))
    assert match
    wrapper, contextual, base = match.groups()
    type_name, operator, form = _split(base, config, name)
    kind = KERNELS[type_name]
    fits_wrapper = {
        "dt": issubclass(kind.cls, PTK | SSTK),
        "rel": kind.form != form,
        "diff": kind.baseline and hasattr(kind.cls, "vectors"),
    }.get(wrapper, True)
    if not fits_wrapper or contextual and not (kind.contextual and operator != _LEARNT):
        raise _unknown(name, config)

    between_pairs = wrapper in ("rel", "diff") or issubclass(kind.cls, OrderedPairs)
    output = "vectors" if wrapper == "dt" else kind.output
    if task.width == 2:
        output = "matrix" if between_pairs else "features"
    elif between_pairs or output == "features":
        raise InputError(f"{name!r} is for pairs, but this task has {task.rows}")
    if (form := own.pop("form", form)) in OF_RELATIONS and not task.entities:
        raise InputError(f"{name!r} is for relations, but this task has {task.rows}")

    settable = config["kernel"].keys() | config["tuning"]["kernel"].keys()
    options = {k: v for k, v in _fields(kind.cls).items() if k in settable and v is not MISSING}
    options |= {key: value for key, value in config["kernel"].items() if key in options}
    for scope in (type_name, base, f"{contextual}{base}"):
        options |= config["per_kernel"].get(scope, {})
    if contextual or kind.encoder is Encoder:
        options["layer"] = config["encoder"]["layer"]
        options.pop("penn_leaves", None)
    lines = config["tuning"]["kernel"] | own.pop("tuning", {})
    if foreign := own.keys() - options.keys():
        raise InputError(f"the kernel {plain} has no option {min(foreign)!r}")
    options |= own
    grid = {key: line for key, line in lines.items() if key in options and line}
    if kind.cls is Pooled and task.width == 2:  # a pair's value is the cosine
        options, grid = {"gamma": 0}, {}
    if (contextual or kind.encoder) and config["encoder"]["prefix"]:
        options["prefix"] = config["encoder"]["prefix"]
    if tuned and (between_pairs or not grid):
        raise InputError(f"{name!r} has nothing that can be tuned here")
    start = {key: options[key] for key in grid}
    return KernelSpec(
        *(name, type_name, form, output, dict(sorted(options.items())), operator, wrapper),
        {**config["distributed"], "seed": config["seed"]} if wrapper == "dt" else None,
        Tuning(start, grid, config["tuning"]["rows"]) if tuned else None,
        width=task.width,
    )


def check_kernel_settings(config: Config) -> None:
    """Check what the schema cannot: that operators and kernels have the options given to them."""
    for name in config["composition"]:
        with located(f"config key 'composition.{name}'"):
            if "file" not in (settings := _operator_settings(name, config)):
                _operator(**settings)
    for name, options in config["per_kernel"].items():
        with located(f"config key 'per_kernel.{name}'"):
            base = name.removeprefix("ctx_")
            kind = KERNELS[name if name in KERNELS else _split(base, config, name)[0]]
            if foreign := options.keys() - _fields(kind.cls):
                raise InputError(f"this kernel has no option {min(foreign)!r}")


def _split(base: str, config: Config, name: str) -> tuple[str, dict[str, Any] | None, str]:
    """The type, operator and form in a name without prefixes."""
    operators = "|".join(_operator_names(config))
    for type_name, kind in KERNELS.items():
        if isinstance(kind.form, str):
            if base == type_name or (base, type_name) == ("lin_bow", "bow"):
                return type_name, None, kind.form
            continue
        middle = f"({operators})_" if "composition" in _fields(kind.cls) else "()"
        if match := re.fullmatch(f"{type_name}_{middle}({'|'.join(kind.form)})", base):
            return type_name, _operator_settings(match[1], config) if match[1] else None, match[2]
    raise _unknown(name, config)


def _unknown(name: str, config: Config) -> InputError:
    names = (
        each
        + "_OPERATOR" * ("composition" in _fields(kind.cls))
        + "_FORM" * (type(kind.form) is tuple)
        for each, kind in KERNELS.items()
    )
    return InputError(
        f"unknown kernel {name!r}; expected {', '.join(names)}, with a FORM among "
        f"{', '.join(FORMS)} (the last two with an OPERATOR; for ptk and sptk also {TOKENS}; for "
        f"relations also {' and '.join(OF_RELATIONS)}) "
        f"and an OPERATOR among "
        f"{', '.join(_operator_names(config))}; some also after tuned_, dt_, rel_, diff_ or ctx_"
    )


def _operator_names(config: Config) -> list[str]:
    return list(dict.fromkeys([*OPERATORS, _LEARNT["name"], *config["composition"]]))


def _operator_settings(name: str, config: Config) -> dict[str, Any]:
    settings = dict(sorted(config["composition"].get(name, {}).items()))
    return settings if "file" in settings else {"name": settings.pop("operator", name), **settings}


def _operator(name: str, **options: Any) -> Any:
    if foreign := options.keys() - _fields(OPERATORS[name]):
        raise InputError(f"the operator {name} has no option {min(foreign)!r}")
    return OPERATORS[name](**options)


def _fields(cls: Any) -> dict[str, Any]:
    return {each.name: each.default for each in fields(cls)}


def _with_option(kernel: Any, name: str, value: Any) -> Any:
    """An option that is not the kernel's own is that of the kernel or the encoder inside it."""
    if name in _fields(kernel):
        return replace(kernel, **{name: value})
    inner = "kernel" if "kernel" in _fields(kernel) else "space"
    return replace(kernel, **{inner: _with_option(getattr(kernel, inner), name, value)})
