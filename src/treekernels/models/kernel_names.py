"""What a kernel's name says.

A name is `[tuned_][dt_|rel_|diff_][ctx_]TYPE[_OPERATOR][_FORM]`, as in `tuned_ctx_csptk_sum_clct`.
After `tuned_` it may also be a name from the config's `kernels`.
"""

import re
from collections.abc import Mapping
from dataclasses import MISSING
from typing import Any

from treekernels.encoders.encoder import Encoder
from treekernels.kernels.operators import OPERATORS
from treekernels.kernels.pairs.base import OrderedPairs
from treekernels.kernels.partial_tree import PTK, SPTK
from treekernels.kernels.pooled import Pooled
from treekernels.kernels.subset_tree import SSTK
from treekernels.models.config import Config
from treekernels.models.registry import (
    KERNELS,
    LEARNT,
    KernelSpec,
    NamedCode,
    Tuning,
    defaults_of,
    operator_of,
)
from treekernels.models.tasks import Task
from treekernels.trees.forms import FORMS, OF_RELATIONS, TOKENS
from treekernels.utils.errors import InputError, located


def kernel_spec(name: str, task: Task, config: Config) -> KernelSpec:
    """The kernel that a name stands for on this kind of task, with the config's options."""
    tuned, plain = name.startswith("tuned_"), name.removeprefix("tuned_")
    own = dict(config["kernels"].get(plain, {}))
    if "file" in own:
        return _user_kernel(name, own, task, config)
    match = re.fullmatch(r"(?s)(?:(dt|rel|diff)_)?(ctx_)?(.*)", own.pop("kernel", plain))
    assert match
    wrapper, contextual, base = match.groups()
    type_name, operator, form = _split(base, config, name)
    kind, code = KERNELS[type_name], {}
    if operator and "file" in operator:
        code["composition"], operator = NamedCode("composition", **operator), None
    fits_wrapper = {
        "dt": issubclass(kind.cls, PTK | SSTK),
        "rel": kind.form != form,
        "diff": kind.baseline and kind.cls._HAS_VECTORS,
    }.get(wrapper, True)
    is_learnt = operator and operator["name"] in LEARNT
    if not fits_wrapper or contextual and (is_learnt or not kind.contextual):
        raise _unknown(name, config)

    between_pairs = wrapper in ("rel", "diff") or issubclass(kind.cls, OrderedPairs)
    output = "vectors" if wrapper == "dt" else kind.output
    if task.width == 2:
        output = "matrix" if between_pairs else "features"
    elif between_pairs or output == "features":
        raise InputError(f"{name!r} is for pairs, but this task has {task.rows}")
    form = _checked_form(own.pop("form", form), name, task)

    settable = config["kernel"].keys() | config["tuning"]["kernel"].keys()
    options = {k: v for k, v in defaults_of(kind.cls).items() if k in settable and v is not MISSING}
    options |= {key: value for key, value in config["kernel"].items() if key in options}
    for scope in (type_name, base, f"{contextual}{base}"):
        options |= config["per_kernel"].get(scope, {})
    if contextual or kind.encoder is Encoder:
        options["layer"] = config["encoder"]["layer"]
        options.pop("penn_leaves", None)
    if "similarity" in defaults_of(kind.cls) and "similarity" in own:
        if contextual:
            raise InputError(f"the kernel {plain} has a similarity, so it takes no ctx_")
        similarity = own.pop("similarity")
        key = f"kernels.{plain}.similarity"
        code["similarity"] = NamedCode(key, similarity["file"], similarity["function"])
        options |= {"smooth_leaves": True} if "smooth_leaves" in options else {}  # or it is unused
    lines = config["tuning"]["kernel"] | own.pop("tuning", {})
    if foreign := own.keys() - options.keys():
        raise InputError(f"the kernel {plain} has no option {min(foreign)!r}")
    options |= own
    grid = {key: line for key, line in lines.items() if key in options and line}
    if kind.cls is Pooled and task.width == 2:  # a pair's value is the cosine
        options, grid = {"gamma": 0}, {}
    if contextual or kind.encoder:
        options |= _encoder_settings(config)
    if tuned and (between_pairs or not grid):
        raise InputError(f"{name!r} has nothing that can be tuned here")
    start = {key: options[key] for key in grid}
    return KernelSpec(
        *(name, type_name, form, output, dict(sorted(options.items())), operator, wrapper),
        {**config["distributed"], "seed": config["seed"]} if wrapper == "dt" else None,
        Tuning(start, grid, config["tuning"]["rows"]) if tuned else None,
        width=task.width,
        code=code,
        does_without_space="similarity" in code and kind.cls is SPTK,
    )


def _user_kernel(name: str, own: dict[str, Any], task: Task, config: Config) -> KernelSpec:
    """The kernel that is a class in a file. Planning runs no code, so its defaults are unknown."""
    plain, options, tuning = name.removeprefix("tuned_"), own.get("options", {}), None
    if name != plain:
        if not (grid := {key: line for key, line in own.get("tuning", {}).items() if line}):
            raise InputError(f"{name!r} has nothing to tune; list values in kernels.{plain}.tuning")
        start = {key: options.get(key, line[len(line) // 2]) for key, line in grid.items()}
        if any(isinstance(value, str) for value in start.values()):
            raise InputError(f"{name!r} can be tuned only in numbers, or in true and false")
        tuning, options = Tuning(start, grid, config["tuning"]["rows"]), options | start
    return KernelSpec(
        *(name, "user kernel", _checked_form(own.get("form", task.row.forms[0]), name, task)),
        "matrix" if task.width == 1 else "features",
        {"options": dict(sorted(options.items()))},
        tuning=tuning,
        width=task.width,
        code={"code": NamedCode(f"kernels.{plain}", own["file"], own["class"])},
        does_without_space=not own.get("space"),
    )


def _checked_form(form: str, name: str, task: Task) -> str:
    if form in OF_RELATIONS and not task.row.entities:
        raise InputError(f"{name!r} is for relations, but this task has {task.rows}")
    return form


def with_encoder(spec: KernelSpec, config: Config) -> KernelSpec:
    """Put the encoder in the place of the kernel's word space, as `ctx_` does, where it can be."""
    is_bound = spec.needs_matrices or spec.needs_encoder or "similarity" in spec.code
    if is_bound or not KERNELS[spec.type].contextual:
        return spec
    options = {key: value for key, value in spec.options.items() if key != "penn_leaves"}
    options |= {"layer": config["encoder"]["layer"]} | _encoder_settings(config)
    return spec._replace(options=options)


def _encoder_settings(config: Config) -> dict[str, Any]:
    """The prefix and the window, unless the config leaves them to the encoder."""
    return {k: v for k in ("prefix", "window") if (v := config["encoder"][k]) is not None}


def with_options(spec: KernelSpec, given: Mapping[str, Any]) -> KernelSpec:
    """Set those of the user's options that the kernel has. Tuning leaves them as they are."""
    known = {*spec.options, *["prefix"] * spec.needs_encoder}
    own, tuning = {key: value for key, value in given.items() if key in known}, spec.tuning
    if tuning:
        start, grid = (
            {k: v for k, v in each.items() if k not in own} for each in (tuning.start, tuning.grid)
        )
        tuning = Tuning(start, grid, tuning.rows)
    return spec._replace(options=spec.options | own, tuning=tuning)


def check_kernel_settings(config: Config) -> None:
    """Check what the schema cannot: that operators and kernels have the options given to them."""
    for name in config["composition"]:
        with located(f"config key 'composition.{name}'"):
            if "file" not in (settings := _operator_settings(name, config)):
                operator_of(**settings)
    for name, options in config["per_kernel"].items():
        with located(f"config key 'per_kernel.{name}'"):
            base = name.removeprefix("ctx_")
            kind = KERNELS[name if name in KERNELS else _split(base, config, name)[0]]
            if foreign := options.keys() - defaults_of(kind.cls):
                raise InputError(f"this kernel has no option {min(foreign)!r}")


def _split(base: str, config: Config, name: str) -> tuple[str, dict[str, Any] | None, str]:
    """The type, operator and form in a name without prefixes."""
    operators = "|".join(_operator_names(config))
    for type_name, kind in KERNELS.items():
        if isinstance(kind.form, str):
            if base == type_name or (base, type_name) == ("lin_bow", "bow"):
                return type_name, None, kind.form
            continue
        middle = f"({operators})_" if "composition" in defaults_of(kind.cls) else "()"
        if kind.form and (
            match := re.fullmatch(f"{type_name}_{middle}({'|'.join(kind.form)})", base)
        ):
            return type_name, _operator_settings(match[1], config) if match[1] else None, match[2]
    raise _unknown(name, config)


def _unknown(name: str, config: Config) -> InputError:
    names = (
        each
        + "_OPERATOR" * ("composition" in defaults_of(kind.cls))
        + "_FORM" * (type(kind.form) is tuple)
        for each, kind in KERNELS.items()
        if kind.form
    )
    return InputError(
        f"unknown kernel {name!r}; expected {', '.join(names)}, with a FORM among "
        f"{', '.join(FORMS)} (the last two with an OPERATOR; for ptk and sptk also {TOKENS}; for "
        f"relations also {' and '.join(OF_RELATIONS)}) "
        f"and an OPERATOR among "
        f"{', '.join(_operator_names(config))}; some also after tuned_, dt_, rel_, diff_ or ctx_"
    )


def _operator_names(config: Config) -> list[str]:
    return list(dict.fromkeys([*OPERATORS, "fadd", "lexfunc", *config["composition"]]))


def _operator_settings(name: str, config: Config) -> dict[str, Any]:
    settings = dict(sorted(config["composition"].get(name, {}).items()))
    if "file" in settings:
        return {"file": settings["file"], "name": settings["function"]}
    return {"name": settings.pop("operator", name), **settings}
