"""What a model's name says: `lin_bow`, `csptk_sum_clct`, `svr_bow+ptk_grct`."""

import re
import runpy
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from treekernels.errors import InputError
from treekernels.kernels.composition import OPERATORS, Operator
from treekernels.kernels.distributed import Distributed
from treekernels.kernels.full_additive import FullAdditive
from treekernels.kernels.linear_composition import ADD, FADD, RADD, RFADD
from treekernels.kernels.partial_tree import CSPTK, PTK, SPTK
from treekernels.kernels.subset_tree import SSTK, STK
from treekernels.space.word_space import WordSpace
from treekernels.trees.forms import FORMS
from treekernels.trees.sources import any_tree
from treekernels.trees.tree import Tree

Spec = Mapping[str, Any]

BOW = {"type": "bow"}
LINEAR: dict[str, Any] = {"add": ADD, "radd": RADD, "fadd": FADD, "rfadd": RFADD}
KERNELS: dict[str, Any] = {"sstk": SSTK, "stk": STK, "ptk": PTK, "sptk": SPTK, "csptk": CSPTK}
KERNELS |= LINEAR
LEARNT = "fadd"  # as the name of an operator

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
    if name.startswith("dt_") and _TREE_KERNEL.fullmatch(name[3:]):
        embedding = {**config["distributed"], "seed": config["seed"]}
        return kernel_spec(name[3:], config) | {"distributed": embedding}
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
        f"of those after dt_; or {', '.join(LINEAR)}"
    )


def operator_spec(name: str, config: Mapping[str, Any]) -> dict[str, Any]:
    settings = dict(config["composition"].get(name, {}))
    return settings if "file" in settings else {"name": settings.pop("operator", name), **settings}


def check_per_kernel(name: str, options: Mapping[str, Any]) -> None:
    if name not in KERNELS and not _TREE_KERNEL.fullmatch(name):
        raise InputError(f"expected {', '.join(KERNELS)} or a kernel's name, such as ptk_lct")
    if foreign := options.keys() - _options(name.partition("_")[0]):
        raise InputError(f"this kernel has no option {min(foreign)!r}")


def _options(kind: str) -> set[str]:
    return {field.name for field in fields(KERNELS[kind])}


def needs_space(spec: Spec) -> bool:
    return "space" in _options(spec["type"])


def needs_matrices(spec: Spec) -> bool:
    return "matrices" in _options(spec["type"]) or spec.get("composition") == {"name": LEARNT}


def gives_vectors(spec: Spec) -> bool:
    return spec["type"] in LINEAR or "distributed" in spec


def make_kernel(
    spec: Spec, space: WordSpace | None, threads: int | None, matrices: FullAdditive | None = None
) -> Any:
    given: dict[str, Any] = {"space": space, "matrices": matrices, "n_jobs": threads}
    options = {key: value for key, value in given.items() if key in _options(spec["type"])}
    if "composition" in spec:
        learnt = needs_matrices(spec)
        options["composition"] = matrices if learnt else make_operator(spec["composition"])
    kernel = KERNELS[spec["type"]](**options, **spec["options"])
    return Distributed(kernel, **spec["distributed"]) if "distributed" in spec else kernel


def open_kernel(spec: Spec, space: str | None, threads: int, matrices: str | None) -> Any:
    """From a job's files."""
    vectors = WordSpace.load(space) if space else None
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
