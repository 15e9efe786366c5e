"""What a model's name says: `lin_bow`, `csptk_sum_clct`, `svr_bow+ptk_grct`."""

import re
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from treekernels.errors import InputError
from treekernels.kernels.composition import OPERATORS
from treekernels.kernels.partial_tree import CSPTK, PTK, SPTK
from treekernels.space.word_space import WordSpace
from treekernels.trees.forms import FORMS
from treekernels.trees.tree import Tree

BOW = {"type": "bow"}
KERNELS: dict[str, type[PTK]] = {"ptk": PTK, "sptk": SPTK, "csptk": CSPTK}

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
    rf"(ptk|sptk)_({'|'.join(FORMS)})|(csptk)_({'|'.join(OPERATORS)})_(clct|cgrct)"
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
        example = Tree.parse(next(iter(example.values())))
    return [_FOR_ROOT.get(example.kind, "ptk_lct")] if isinstance(example, Tree) else usual


def kernel_spec(name: str, config: Mapping[str, Any]) -> dict[str, Any]:
    """The kernel's type and tree form, and just those settings that it uses."""
    if name in ("bow", "lin_bow"):
        return BOW
    if not _TREE_KERNEL.fullmatch(name):
        raise InputError(
            f"unknown kernel {name!r}; expected lin_bow, ptk_FORM or sptk_FORM with a form among "
            f"{', '.join(FORMS)}, or csptk_OPERATOR_clct or _cgrct with {', '.join(OPERATORS)}"
        )
    kind, *operator, form = name.split("_")
    used = _options(kind)
    options = {key: value for key, value in config["kernel"].items() if key in used}
    options |= config["per_kernel"].get(kind, {}) | config["per_kernel"].get(name, {})
    spec = {"type": kind, "form": form, "options": options}
    if operator:
        spec["composition"] = {"name": operator[0], **config["composition"].get(operator[0], {})}
    return spec


def check_per_kernel(name: str, options: Mapping[str, Any]) -> None:
    if name not in KERNELS and not _TREE_KERNEL.fullmatch(name):
        raise InputError(f"expected {', '.join(KERNELS)} or a kernel's name, such as ptk_lct")
    if foreign := options.keys() - _options(name.partition("_")[0]):
        raise InputError(f"this kernel has no option {min(foreign)!r}")


def _options(kind: str) -> set[str]:
    return {field.name for field in fields(KERNELS[kind])}


def make_kernel(spec: Mapping[str, Any], space: WordSpace | None, threads: int | None) -> PTK:
    options = {**spec["options"], "n_jobs": threads}
    if "composition" in spec:
        weights = dict(spec["composition"])
        options["composition"] = OPERATORS[weights.pop("name")](**weights)
    if spec["type"] != "ptk":
        options["space"] = space
    return KERNELS[spec["type"]](**options)
