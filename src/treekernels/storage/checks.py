"""Checks on a stored model. A checksum is not enough, since whoever edits it can renew that."""

import math
import os
import string
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from treekernels.data.duplicates import Fingerprints
from treekernels.kernels.distributed_trees import Distributed
from treekernels.kernels.engine.tiled import TiledKernel
from treekernels.kernels.ngrams import Tfidf
from treekernels.learning.intervals import MetricValue
from treekernels.learning.weights import Values
from treekernels.models.learners import LEARNERS
from treekernels.models.model import Examples, Model
from treekernels.models.registry import Part
from treekernels.trees.forest import Forest
from treekernels.utils.errors import InputError
from treekernels.utils.text import printable

MOST_JSON_BYTES = 2**29
MOST_COLUMNS = 2**17  # the limit on a size that a file can claim without holding the data
# The options that cost memory or time however small the model's files are.
LIMITS: dict[type, dict[str, int]] = {
    Distributed: {"dim": MOST_COLUMNS},
    Tfidf: {"words": 64, "characters": 64},
}

_hints = cache(get_type_hints)
# Any other array has one axis. With a further one, broadcasting could square its size.
_AXES = {"gamma": 0, "never_empty": 0, "weights": 2, "support_vectors": 2, "features": 2}
_AXES |= {"space": 2, "tokens": 2, "matrices": 4, "fingerprints": 2, "familiarity": 2, "parts": 2}
_AXES |= {"linear": 2, "axes": 2, "factors": 2}


def check_files(place: Path, within: Path) -> None:
    """Refuse a file, or a folder's files, unless they are regular files inside `within`."""
    for file in (place, *place.glob("*.json"), *place.glob("*.npy")):
        shown = printable(str(file))
        if not Path(os.path.realpath(file)).is_relative_to(os.path.realpath(within)):
            raise InputError(
                f"{shown} is a link that leads out of {within}; if you trust it, open a copy "
                "without links (cp -RL)"
            )
        if not (file.is_file() or file == place and file.is_dir()):
            raise InputError(f"{shown} is no plain file; restore a copy of the model")
        if file.suffix == ".json" and file.stat().st_size > MOST_JSON_BYTES:
            raise InputError(f"{shown} is larger than the {MOST_JSON_BYTES:,} bytes that it may be")


def check_arrays(arrays: Mapping[str, np.ndarray]) -> None:
    """Refuse arrays of a wrong type or shape, or with values that are not finite."""
    for name, array in arrays.items():
        if array.dtype.kind not in ("biufU" if name == "classes" else "biuf"):
            raise ValueError(f"the array {name} is of the type {array.dtype}")
        # An empty array can claim any length, since its file need hold nothing.
        axes = _AXES.get(name.rpartition(".")[2].rstrip(string.digits), 1)
        if array.ndim > axes or not array.nbytes and max(array.shape, default=1) > MOST_COLUMNS:
            raise ValueError(f"the array {name} cannot have the shape {array.shape}")
        pieces = np.nditer(array, ["external_loop", "buffered", "zerosize_ok"], buffersize=2**16)
        if array.dtype.kind == "f" and not all(np.isfinite(piece).all() for piece in pieces):
            raise ValueError(f"the array {name} is not finite")


def check_limits(cls: type, options: Mapping[str, Any]) -> None:
    """Refuse a kernel's options where they exceed the LIMITS."""
    for name, most in LIMITS.get(cls, {}).items():
        if options.get(name, 0) > most:
            raise InputError(f"a saved model's {name} is at most {most:,}, not {options[name]:,}")


def check_types(cls: type, options: Mapping[str, Any]) -> None:
    """Check stored values against the annotations of the class's fields."""
    hints = _hints(cls)
    for name, value in options.items():
        if not _fits(value, hints[name]):
            raise ValueError(f"{name} cannot be {value!r:.60}")


def check_model(model: Model) -> None:
    """Check that a model's pieces fit each other. The weights are tried on a row of zeros."""
    check_types(Model, {each.name: getattr(model, each.name) for each in fields(Model)})
    examples, weights, task = model.examples, model.weights, model.task
    check_types(Examples, {"texts": examples.texts, "labels": examples.labels})
    if model.spec.training.learner not in LEARNERS or not model.spec.parts:
        raise ValueError("its learner or its kernels are unknown")
    labels, width = weights.labels, model.indicators
    if width and not (width <= MOST_COLUMNS and np.isin(labels, np.arange(width)).all()):
        raise ValueError(f"its labels are not among {width} columns")
    if not model.parts or len(model.root_kinds) != len(model.parts):
        raise ValueError("its kernels and their trees differ in number")
    if labels.ndim != 1 or bool(len(labels)) == task.scored or weights.columns.ndim != 1:
        raise ValueError("its classes do not fit its task")

    matrices, columns = model.spec.training.compared(model.parts), len(weights.columns)
    for part in matrices:
        if len(examples.trees.get(part.form, ())) != columns * task.width:
            raise ValueError("its weights and its examples differ in number")
    _check_memory(model, matrices)
    features = np.zeros((1, weights.feature_count))
    if examples.features.size and examples.features.shape[1:] != features.shape[1:]:
        raise ValueError("its weights and its examples differ in their features")
    zeros = {part.name: np.zeros((1, columns)) for part in matrices}
    linear = [p.name for p in model.parts if p.output != "features" and p.name not in zeros]

    def row(names: Iterable[str], dimensions: int) -> Values:
        """Only an encoder knows its vectors' size, so the first kernel stands for all."""
        vectors = {name: np.zeros((1, 0 if at else dimensions)) for at, name in enumerate(names)}
        return Values(features, examples.features, zeros, None, vectors)

    dimensions = len(getattr(weights, "linear", ()))
    if dimensions and getattr(weights, "centre").shape != (dimensions,):  # noqa: B009
        raise ValueError("its weights do not fit its mean vector")
    with np.errstate(all="ignore"):
        decisions = weights.decide(row(linear, dimensions))
        if decisions.shape != (1, *labels.shape[: len(labels)]) or not np.isfinite(decisions).all():
            raise ValueError("its weights give no decision")
        weights.best(decisions)
        if model.record.calibration:
            model.confidence(decisions)
        if abstention := model.abstention:
            values = row((k for k in abstention.shares if k in linear), len(abstention.weights))
            abstention.reasons(abstention.trust(values, decisions))
    seen = model.seen
    if len(seen.fingerprints) and not Fingerprints(seen.fingerprints, seen.ngram_weights).is_whole:
        raise ValueError("its fingerprints are of another kind")


def _check_memory(model: Model, parts: Sequence[Part]) -> None:
    """Refuse a model whose examples would take more memory to compare than there is."""
    import psutil

    vectors = cells = 0
    for part in parts:
        trees, waiting = model.examples.trees.get(part.form) or Forest.of([]), [part.kernel]
        while waiting:
            if isinstance(kernel := waiting.pop(), Distributed):
                vectors += 12 * kernel.dim * len(trees)  # in 32 bits, and then in 64
            elif isinstance(kernel, TiledKernel):  # a cell for each two nodes of a sentence
                sizes = trees.apart()[0].by_tree().sizes
                cells = max(cells, 8 * int(sizes.max(initial=0)) ** 2)
            else:
                waiting += kernel._parts()
    if (needed := vectors + cells) > psutil.virtual_memory().total:
        raise InputError(
            f"its examples may take {needed / 1e9:,.0f} GB; open it on a machine that has as much"
        )


def _fits(value: Any, hint: Any) -> bool:
    """Whether a value that was read from JSON has the annotated type."""
    origin, inner = get_origin(hint), get_args(hint)
    if hint in (Any, bool):  # anything is true or false
        return True
    if origin in (Union, UnionType):
        return any(_fits(value, each) for each in inner)
    if origin is Literal:
        return value in inner
    if origin in (dict, Mapping):
        return isinstance(value, dict) and _all_fit(value.values(), inner[1])
    if origin in (list, tuple, Sequence):
        return isinstance(value, list | tuple) and _all_fit(value, inner[0])
    if origin is Callable:
        return callable(value)
    if hint is float:
        return isinstance(value, int | float) and math.isfinite(value)
    if hint is MetricValue:
        return isinstance(value, int | float) and not math.isinf(value)
    return isinstance(value, hint)


def _all_fit(values: Any, hint: Any) -> bool:
    if hint in (int, str):  # there may be millions
        return all(issubclass(each, hint) for each in set(map(type, values)))
    return hint is Any or all(_fits(each, hint) for each in values)
