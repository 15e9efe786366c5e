"""A trained estimator as a folder of JSON and arrays, which holds its word space and no pickle."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from treekernels.estimators.base import Learner
from treekernels.estimators.fitted import Example, Fitted
from treekernels.estimators.pairs import PairClassifier, PairRegressor
from treekernels.estimators.texts import TextClassifier
from treekernels.kernels.algebra import KernelProduct, KernelSum, Scaled
from treekernels.kernels.centring import encoders_of
from treekernels.kernels.composition.full_additive import FullAdditive
from treekernels.kernels.composition.operators import OPERATORS
from treekernels.kernels.distributed.kernel import Distributed
from treekernels.learning import models
from treekernels.parsing.settings import Parser, description
from treekernels.pipeline.model_names import KERNELS
from treekernels.space.contexts import contexts_of
from treekernels.space.encoder import Encoder
from treekernels.space.word_space import WordSpace
from treekernels.trees.tree import Tree
from treekernels.trees.tree_file import record_of, tree_in
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath, read_json
from treekernels.utils.store import HEADER, Format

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
    "distributed": Distributed,
    "encoder": Encoder,
    "parser": Parser,
}
_AS_THEY_ARE = ("collapsed", "root_kinds", "given_trees", "columns")


class _Held(NamedTuple):
    """What is stored as arrays, once each. In JSON, its index here stands for it."""

    spaces: list[WordSpace]
    matrices: list[FullAdditive]

    def of(self, name: str) -> list[Any]:
        return self.spaces if name == "space" else self.matrices


def check_target(path: StrPath) -> Path:
    """Where a model would be written: through a link, and over nothing but another model."""
    if (target := Path(path).resolve()) == Path.cwd():
        raise InputError("a model replaces its folder, so that cannot be the current one")
    FORMAT.check_replaceable(path)
    return target


def save_model(estimator: Learner, path: StrPath) -> None:
    fitted, held = estimator._trained, _Held([], [])
    learner, arrays = models.taken_apart(fitted.learner)
    encoders, trees = _encoders(fitted), [example.tree for example in fitted.examples]
    state = {
        "estimator": next(n for n, kind in _ESTIMATORS.items() if isinstance(estimator, kind)),
        "parameters": list(estimator.get_params(deep=False).items()),
        "kernels": fitted.kernels,
        "parser": fitted.parser,
        "parsed_by": description(fitted.parser) if fitted.parsed_by == "" else fitted.parsed_by,
        "learner": learner,
        "classes": fitted.classes,
    }
    info = {key: _plain(value, held) for key, value in state.items()} | {
        "record": {key: value for key, value in fitted.record.items() if key != "held_out"},
        **{key: getattr(fitted, key) for key in _AS_THEY_ARE},
        "examples": [
            (text, label, record_of(tree, True) if encoders else str(tree))
            for text, label, tree in fitted.examples
        ],
        "spaces": [list(space) for space in held.spaces],
        "matrices": [matrices.relations for matrices in held.matrices],
    }
    arrays |= {f"space{index}": space._vectors for index, space in enumerate(held.spaces)}
    arrays |= {f"matrices{index}": each._matrices for index, each in enumerate(held.matrices)}
    for index, encoder in enumerate(encoders):  # or each process would encode the examples again
        arrays[f"tokens{index}"] = np.vstack(encoder._raw(contexts_of(trees)))
    FORMAT.save(check_target(path), info | {"sha256": _checksum(info, arrays)}, **arrays)


def load_model(path: StrPath, *, parser_folder: StrPath | None = None) -> Any:
    """The TextClassifier, PairClassifier or PairRegressor that `save` or `train` wrote.

    parser_folder: where the parser's own folder is now, if it has moved.
    """
    info, arrays = _checked(path)
    spaces = [
        WordSpace._of_unit_vectors(keys, arrays.pop(f"space{index}"))
        for index, keys in enumerate(info["spaces"])
    ]
    matrices = [
        FullAdditive._of_array(relations, arrays.pop(f"matrices{index}"))
        for index, relations in enumerate(info.get("matrices", []))
    ]
    held = _Held(spaces, matrices)
    parameters = {name: _rich(value, held) for name, value in info["parameters"]}
    estimator = _ESTIMATORS[info["estimator"]](**parameters)
    tokens = [arrays.pop(name) for name in list(arrays) if name.startswith("tokens")]
    examples = [
        Example(text, label, Tree.parse(tree) if isinstance(tree, str) else tree_in(tree))
        for text, label, tree in info["examples"]
    ]
    estimator._fitted = Fitted(
        kernels=list(_rich(info["kernels"], held)),
        parser=_rich(info["parser"], held),
        learner=models.put_together(info["learner"], arrays),
        classes=info["classes"] and np.array(info["classes"]),
        examples=examples,
        **{key: info[key] for key in (*_AS_THEY_ARE, "parsed_by", "record")},
    )
    for encoder, rows in zip(_encoders(estimator._fitted), tokens, strict=True):
        sentences = contexts_of(example.tree for example in examples)
        encoder._remember(
            sentences, np.split(np.array(rows), np.cumsum(list(map(len, sentences)))[:-1])
        )
    if parser_folder:
        estimator.parser = replace(estimator._fitted.parser, folder=parser_folder)
        estimator._fitted.parser = estimator.parser
    return estimator


def _encoders(fitted: Fitted) -> list[Encoder]:
    """Those that the kept examples went through."""
    return encoders_of(fitted.kernels[0][0]) if fitted.examples else []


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


def _plain(value: Any, held: _Held) -> Any:
    """As JSON can hold it."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, list | tuple | range):
        return [_plain(item, held) for item in value]
    if isinstance(value, WordSpace | FullAdditive):
        name = "space" if isinstance(value, WordSpace) else "matrices"
        if value not in held.of(name):
            held.of(name).append(value)
        return {"type": name, "index": held.of(name).index(value)}
    for name, kind in _OBJECTS.items():
        if type(value) is kind:
            options = {f.name: _plain(getattr(value, f.name), held) for f in fields(value)}
            return {"type": name, "options": options}
    raise InputError(f"a model that holds a {type(value).__name__} cannot be saved without pickle")


def _rich(value: Any, held: _Held) -> Any:
    if isinstance(value, list):
        return tuple(_rich(item, held) for item in value)
    if not isinstance(value, dict):
        return value
    if "index" in value:
        return held.of(value["type"])[value["index"]]
    return _OBJECTS[value["type"]](**{k: _rich(v, held) for k, v in value["options"].items()})
