"""A trained estimator as a folder of JSON and arrays, which holds its word space and no pickle."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from treekernels.errors import InputError
from treekernels.estimators.base import Learner
from treekernels.estimators.fitted import Example, Fitted
from treekernels.estimators.pairs import PairClassifier, PairRegressor
from treekernels.estimators.texts import TextClassifier
from treekernels.files import StrPath, read_json
from treekernels.kernels.algebra import KernelProduct, KernelSum, Scaled
from treekernels.kernels.composition import OPERATORS
from treekernels.learning import models
from treekernels.parsing.settings import Parser, description
from treekernels.pipeline.model_names import KERNELS
from treekernels.space.word_space import WordSpace
from treekernels.store import HEADER, Format
from treekernels.trees.tree import Tree

FORMAT = Format("estimator", 1)

# The names are part of the format. Loading makes objects of no other type.
_ESTIMATORS: dict[str, Any] = {
    "text classifier": TextClassifier,
    "pair classifier": PairClassifier,
    "pair regressor": PairRegressor,
}
_OBJECTS: dict[str, Any] = {
    **KERNELS,
    **OPERATORS,
    **{"kernel sum": KernelSum, "kernel product": KernelProduct, "scaled": Scaled},
    "parser": Parser,
}
_AS_THEY_ARE = ("collapsed", "root_kinds", "given_trees", "columns")


def check_target(path: StrPath) -> Path:
    """Where a model would be written: through a link, and over nothing but another model."""
    if (target := Path(path).resolve()) == Path.cwd():
        raise InputError("a model replaces its folder, so that cannot be the current one")
    FORMAT.check_replaceable(path)
    return target


def save_model(estimator: Learner, path: StrPath) -> None:
    fitted, spaces = estimator._trained, list[WordSpace]()
    learner, arrays = models.taken_apart(fitted.learner)
    state = {
        "estimator": next(n for n, kind in _ESTIMATORS.items() if isinstance(estimator, kind)),
        "parameters": list(estimator.get_params(deep=False).items()),
        "kernels": fitted.kernels,
        "parser": fitted.parser,
        "parsed_by": description(fitted.parser) if fitted.parsed_by == "" else fitted.parsed_by,
        "learner": learner,
        "classes": fitted.classes,
    }
    info = {key: _plain(value, spaces) for key, value in state.items()} | {
        "record": {key: value for key, value in fitted.record.items() if key != "held_out"},
        **{key: getattr(fitted, key) for key in _AS_THEY_ARE},
        "examples": [(text, label, str(tree)) for text, label, tree in fitted.examples],
        "spaces": [list(space) for space in spaces],
    }
    arrays |= {f"space{index}": space._vectors for index, space in enumerate(spaces)}
    FORMAT.save(check_target(path), info | {"sha256": _checksum(info, arrays)}, **arrays)


def load_model(path: StrPath) -> Any:
    """The TextClassifier, PairClassifier or PairRegressor that `save` or `train` wrote."""
    info, arrays = _checked(path)
    spaces = [
        WordSpace._of_unit_vectors(keys, arrays.pop(f"space{index}"))
        for index, keys in enumerate(info["spaces"])
    ]
    parameters = {name: _rich(value, spaces) for name, value in info["parameters"]}
    estimator = _ESTIMATORS[info["estimator"]](**parameters)
    estimator._fitted = Fitted(
        kernels=list(_rich(info["kernels"], spaces)),
        parser=_rich(info["parser"], spaces),
        learner=models.put_together(info["learner"], arrays),
        classes=info["classes"] and np.array(info["classes"]),
        examples=[Example(text, label, Tree.parse(t)) for text, label, t in info["examples"]],
        **{key: info[key] for key in (*_AS_THEY_ARE, "parsed_by", "record")},
    )
    return estimator


def _checked(path: StrPath) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    if not Path(path, HEADER).is_file():
        raise InputError(f"{path}: no model is there; one is a folder that holds {HEADER}")
    try:
        if read_json(Path(path, HEADER))["format"] == models.FORMAT.header()["format"]:
            raise InputError(
                f"{path}: the workflow's models predict from kernel values; for one that takes "
                "text, use treekernels train"
            )
        info, arrays = FORMAT.load(path)
        if info.pop("sha256") == _checksum(info, arrays):
            return info, arrays
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise InputError(f"{path}: the model is damaged; train it again, or restore a copy")


def _checksum(info: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(info, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _plain(value: Any, spaces: list[WordSpace]) -> Any:
    """As JSON can hold it. A word space joins `spaces`, and its index there stands for it."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, list | tuple | range):
        return [_plain(item, spaces) for item in value]
    if isinstance(value, WordSpace):
        if value not in spaces:
            spaces.append(value)
        return {"type": "space", "index": spaces.index(value)}
    for name, kind in _OBJECTS.items():
        if type(value) is kind:
            options = {f.name: _plain(getattr(value, f.name), spaces) for f in fields(value)}
            return {"type": name, "options": options}
    raise InputError(f"a model that holds a {type(value).__name__} cannot be saved without pickle")


def _rich(value: Any, spaces: list[WordSpace]) -> Any:
    if isinstance(value, list):
        return tuple(_rich(item, spaces) for item in value)
    if not isinstance(value, dict):
        return value
    if value["type"] == "space":
        return spaces[value["index"]]
    return _OBJECTS[value["type"]](**{k: _rich(v, spaces) for k, v in value["options"].items()})
