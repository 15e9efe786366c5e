"""What a model's name says: `lin_bow`, `csptk_sum_clct`, `svr_bow+ptk_grct`."""

import re
import runpy
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from treekernels.kernels.composition.full_additive import FullAdditive
from treekernels.kernels.composition.linear_models import ADD, FADD, RADD, RFADD
from treekernels.kernels.composition.operators import OPERATORS, Operator
from treekernels.kernels.distributed.kernel import Distributed
from treekernels.kernels.partial_tree import CSPTK, PTK, SPTK
from treekernels.kernels.subset_tree import SSTK, STK
from treekernels.space.encodings import Encodings
from treekernels.space.word_space import WordSpace
from treekernels.trees.forms import FORMS
from treekernels.trees.sources import any_tree
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.files import read_json
from treekernels.utils.store import Format

Spec = Mapping[str, Any]

BOW = {"type": "bow"}
LINEAR: dict[str, Any] = {"add": ADD, "radd": RADD, "fadd": FADD, "rfadd": RFADD}
KERNELS: dict[str, Any] = {"sstk": SSTK, "stk": STK, "ptk": PTK, "sptk": SPTK, "csptk": CSPTK}
KERNELS |= LINEAR
LEARNT = "fadd"  # as the name of an operator
# What is compared without a kernel class, and its options before any tuning.
MEASURES: dict[str, dict[str, Any]] = {
    "tfidf": {"words": 2, "characters": 0},
    "pooled": {"gamma": 1},
    **{name: {} for name in ("weighted_add", "align_words", "align_phrases")},
}
TUNED = Format("tuned options", 1)

FOR_TEXTS, FOR_PAIRS = ["csptk_sum_clct"], ["ptk_grct", "csptk_dilation_cgrct"]
FOR_FORM = {
    "clct": "csptk_sum_clct",
    "cgrct": "csptk_sum_cgrct",
    "lct": "sptk_lct",
    "grct": "sptk_grct",
    "loct": "sptk_loct",
}
_FOR_ROOT = {"COMP": FOR_FORM["clct"], "LEX": FOR_FORM["lct"], "SYNT": FOR_FORM["grct"]}

_TREE_KERNEL = re.compile(
    rf"(sstk|stk|ptk|sptk)()_({'|'.join(FORMS)})|(csptk)_([\w-]+)_(clct|cgrct)"
)


def split_model(name: str) -> tuple[str | None, list[str]]:
    """Return ("svr" or "svm" if it learns from pairs' kernel values, the names of its kernels)."""
    prefix, _, kernels = name.partition("_")
    return (prefix, kernels.split("+")) if prefix in ("svr", "svm") else (None, [name])


def kernel_names(example: object, pairs: bool) -> list[str]:
    """Where trees are given, their names or their nodes say what suits them."""
    usual = FOR_PAIRS if pairs else FOR_TEXTS
    if isinstance(example, dict):
        if all(name.rpartition("_")[2] in example for name in usual):
            return usual
        if known := [name for form, name in FOR_FORM.items() if form in example]:
            return known[:1]
        example = any_tree(example)
    return [_FOR_ROOT.get(example.kind, "ptk_lct")] if isinstance(example, Tree) else usual


def kernel_spec(name: str, config: Mapping[str, Any]) -> dict[str, Any]:
    """The kernel's type and tree form, and just those settings that it uses."""
    if name in ("bow", "lin_bow"):
        return BOW
    if name in MEASURES:
        return {
            "type": name,
            "form": None if name == "tfidf" else "grct",
            "options": MEASURES[name],
        }
    prefix, _, rest = name.partition("_")
    if prefix in ("dt", "rel") and _TREE_KERNEL.fullmatch(rest.removeprefix("ctx_")):
        embedding = {"distributed": {**config["distributed"], "seed": config["seed"]}}
        return kernel_spec(rest, config) | (embedding if prefix == "dt" else {"marked": True})
    if prefix == "diff" and rest in ("pooled", "weighted_add", "ctx_weighted_add"):
        return kernel_spec(rest, config) | {"differences": True}
    if prefix == "ctx" and re.match(rf"(sptk|csptk(?!_{LEARNT}_)|align|weighted)_", rest):
        spec = kernel_spec(rest, config)
        options = spec["options"] | config["per_kernel"].get(name, {})
        return spec | {"options": options | {"layer": config["encoder"]["layer"]}}
    kind, operator, form = _parts(name, config)
    used = _options(kind)
    options = {key: value for key, value in config["kernel"].items() if key in used}
    options |= config["per_kernel"].get(kind, {}) | config["per_kernel"].get(name, {})
    spec = {"type": kind, "form": form, "options": options}
    if operator:
        spec["composition"] = operator_spec(operator, config)
    return spec


def _parts(name: str, config: Mapping[str, Any]) -> tuple[str, str, str]:
    """Its type, its operator or "", and its form."""
    if name in LINEAR:
        return name, "", "grct"
    operators = list(dict.fromkeys([*OPERATORS, LEARNT, *config["composition"]]))
    if match := _TREE_KERNEL.fullmatch(name):
        kind, operator, form = (part for part in match.groups() if part is not None)
        if operator in ("", *operators):
            return kind, operator, form
    raise InputError(
        f"unknown kernel {name!r}; expected sstk_FORM, stk_FORM, ptk_FORM or sptk_FORM with a form "
        f"among {', '.join(FORMS)}; csptk_OPERATOR_clct or _cgrct with {', '.join(operators)}; one "
        f"of those after dt_, ctx_ or rel_; or {', '.join([*LINEAR, *MEASURES])}"
    )


def operator_spec(name: str, config: Mapping[str, Any]) -> dict[str, Any]:
    settings = dict(config["composition"].get(name, {}))
    return settings if "file" in settings else {"name": settings.pop("operator", name), **settings}


def check_per_kernel(name: str, options: Mapping[str, Any], config: Mapping[str, Any]) -> None:
    name = name.removeprefix("ctx_") if _TREE_KERNEL.fullmatch(name[4:]) else name
    if name not in KERNELS and not _TREE_KERNEL.fullmatch(name):
        raise InputError(
            f"expected {', '.join(KERNELS)} or a kernel's name, such as ptk_lct, whose options "
            "hold after dt_, rel_ and tuned_ too"
        )
    if name not in KERNELS:
        _parts(name, config)
    if foreign := options.keys() - _options(name.partition("_")[0]):
        raise InputError(f"this kernel has no option {min(foreign)!r}")


def _options(kind: str) -> set[str]:
    return {field.name for field in fields(KERNELS[kind])} if kind in KERNELS else set()


def needs_space(spec: Spec) -> bool:
    words = "space" in _options(spec["type"]) or spec["type"].startswith(("align_", "weighted_"))
    return words and not needs_encoder(spec)


def needs_encoder(spec: Spec) -> bool:
    return spec["type"] == "pooled" or "layer" in spec.get("options", {})


def is_between_pairs(spec: Spec) -> bool:
    return "marked" in spec or "differences" in spec


def with_tuned(spec: Spec, tuned: str | None) -> Spec:
    """With the options that the tuning stage has written to that file."""
    return {**spec, "options": spec["options"] | read_json(tuned)["options"]} if tuned else spec


def needs_matrices(spec: Spec) -> bool:
    return "matrices" in _options(spec["type"]) or spec.get("composition") == {"name": LEARNT}


def gives_vectors(spec: Spec) -> bool:
    return spec["type"] in LINEAR or "distributed" in spec


def make_kernel(
    spec: Spec, space: Any, threads: int | None, matrices: FullAdditive | None = None
) -> Any:
    given: dict[str, Any] = {"space": space, "matrices": matrices, "n_jobs": threads}
    options = {key: value for key, value in given.items() if key in _options(spec["type"])}
    if "composition" in spec:
        learnt = needs_matrices(spec)
        options["composition"] = matrices if learnt else make_operator(spec["composition"])
    options |= {key: value for key, value in spec["options"].items() if key != "layer"}
    kernel = KERNELS[spec["type"]](**options)
    return Distributed(kernel, **spec["distributed"]) if "distributed" in spec else kernel


def open_space(spec: Spec, path: str | None) -> Any:
    if path and needs_encoder(spec):
        return Encodings(path).layer(spec["options"]["layer"])
    return WordSpace.load(path) if path else None


def open_kernel(spec: Spec, space: str | None, threads: int, matrices: str | None) -> Any:
    """From a job's files."""
    vectors = open_space(spec, space)
    return make_kernel(spec, vectors, threads, FullAdditive.load(matrices) if matrices else None)


def make_operator(spec: Spec) -> Operator:
    options = dict(spec)
    if "file" in options:
        if not callable(function := runpy.run_path(spec["file"]).get(spec["function"])):
            raise InputError(f"{spec['file']} has no function {spec['function']!r}")
        return function
    operator = OPERATORS[name := options.pop("name")]
    if foreign := options.keys() - {field.name for field in fields(operator)}:  # type: ignore[arg-type]
        raise InputError(f"the operator {name} has no option {min(foreign)!r}")
    return operator(**options)
