"""The stored form of everything in a model or an index, field by field.

An object is `{"type": NAME, "options": {FIELD: VALUE}}`. The names and fields below, and the
kernels' in `models/registry.py`, are the format, and the classes are free to change: after renaming
an attribute, write its field as `stored:attribute`. Reading makes objects of these types alone.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from treekernels.encoders.encoder import Encoder
from treekernels.encoders.settings import EARLIER_SETTINGS
from treekernels.kernels.learnt_operators import FullAdditive, LexicalFunction
from treekernels.kernels.user_code import UserCode
from treekernels.kernels.word_matrices import AXES
from treekernels.learning import weights
from treekernels.learning.abstention import Abstention
from treekernels.learning.calibration import Interval, Sigmoid, Softmax
from treekernels.learning.intervals import ClassScores, Score
from treekernels.learning.validation import FitRecord
from treekernels.models.learners import Training
from treekernels.models.model import ModelSpec, TrainingFile
from treekernels.models.parser import BundledParser, CachedParser, Parser
from treekernels.models.registry import STORED_KERNELS, Part, Tuning
from treekernels.models.tasks import TASKS, Task
from treekernels.space.word_space import WordSpace
from treekernels.storage.checks import check_limits, check_types
from treekernels.storage.permissions import Permissions
from treekernels.utils.errors import InputError

_PARSER = "library language folder split_sentences _as_released:_verbatim"
OBJECTS: dict[str, tuple[Any, str]] = STORED_KERNELS | {
    "parser": (Parser, _PARSER),
    "cached parser": (CachedParser, f"{_PARSER} sha256"),
    "part": (Part, "name kernel form output tuning tuned sample width"),
    "tuning": (Tuning, "start grid rows"),
    "training": (
        Training,
        "task learner grid folds seed landmarks metric class_weight label_names abstain familiar "
        "class_names exact_tokens word_weights",
    ),
    "spec": (ModelSpec, "name kernels training parser collapsed"),
    "record": (
        FitRecord,
        "validated chosen tuned calibration folds left_out landmarks capped_fits alone sample "
        "classes ranking baseline selected held_out rows groups leaking queries answered "
        "dimensions streamed",
    ),
    "softmax": (Softmax, "inverse_temperature scales biases"),
    "abstention": (Abstention, "shares means spreads threshold"),
    "score": (Score, "value ci_low ci_high"),
    "sigmoid": (Sigmoid, "slope offset"),
    "interval": (Interval, "margin"),
    "class counts": (ClassScores, "label rows predicted right ci_low ci_high"),
    "training file": (
        TrainingFile,
        "text_columns gold_column label_separator group_column offsets raw_labels",
    ),
}
# Each field of the weights is an array of that name.
_ON_FEATURES = "mean scale gamma support_vectors weights intercept"
_SUM = "mean scale gamma shares support weights intercepts classes linear centre"
WEIGHTS: dict[str, tuple[Any, str]] = {
    "classifier": (weights.Classifier, "classes support weights intercepts"),
    "regressor": (weights.Regressor, _ON_FEATURES),
    "feature classifier": (weights.FeatureClassifier, f"{_ON_FEATURES} classes"),
    "weighted sum": (weights.WeightedSum, _SUM),
    "label sets": (weights.MultiLabelSum, f"{_SUM} never_empty"),
    "kernel value": (weights.KernelValue, "weights"),
}


def attributes(fields: str) -> dict[str, str]:
    """Map each stored field of a table's entry to its class's attribute."""
    return {each.partition(":")[0]: each.rpartition(":")[2] for each in fields.split()}


def fields_of(value: Any, table: Mapping[str, tuple[Any, str]]) -> tuple[str, dict[str, Any]]:
    """An object's stored type and fields, or an empty name if the table lacks its class."""
    for name, (cls, fields) in table.items():
        if type(value) is cls:
            return name, {key: getattr(value, own) for key, own in attributes(fields).items()}
    return "", {}


def weights_of(name: str, arrays: Mapping[str, np.ndarray]) -> weights.Weights:
    """Make the weights of this stored type from a model's arrays. Older ones lack a few."""
    cls, fields = WEIGHTS[name]
    return cls(**{own: arrays[key] for key, own in attributes(fields).items() if key in arrays})


def _from_newer_release(what: str) -> InputError:
    return InputError(f"it {what}, which only a newer release may know; upgrade treekernels")


class Codec:
    """Turns objects into JSON and back.

    Word spaces, learnt matrices and kernels' axes are stored as arrays. The JSON has their indices.
    """

    def __init__(
        self, permissions: Permissions | None = None, encoders: Mapping[str, str] | None = None
    ) -> None:
        """`encoders` maps a stored encoder's name to the copy of it that a bundle brings."""
        self._held: dict[str, list[Any]] = {"space": [], "matrices": [], "axes": []}
        self._permissions = permissions or Permissions()
        self._encoders = encoders or {}

    def serialize(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.ndim == 2:
            self._held["axes"].append(value)
            return {"type": "axes", "index": len(self._held["axes"]) - 1}
        value = value.tolist() if hasattr(value, "tolist") else value
        value = value._settled() if isinstance(value, Encoder) else value
        value = value.unbundled() if isinstance(value, BundledParser) else value
        if value is None or isinstance(value, str | int | float | Path):
            return str(value) if isinstance(value, Path) else value
        if isinstance(value, Task):
            return {"type": "task", "name": value.name}
        if isinstance(value, WordSpace | FullAdditive):
            held = self._held[name := "space" if isinstance(value, WordSpace) else "matrices"]
            held += [] if value in held else [value]
            return {"type": name, "index": held.index(value)}
        name, fields = fields_of(value, OBJECTS)
        if name:
            options = {key: self.serialize(each) for key, each in fields.items()}
            check_limits(type(value), options)
            if isinstance(value, UserCode):  # only the user may name code to run
                options["file"] = None
            return {"type": name, "options": options}
        if isinstance(value, Mapping):
            if not all(isinstance(key, str) for key in value):  # JSON would make them strings
                return {"type": "items", "items": self.serialize(list(value.items()))}
            return {"type": "mapping", "options": {k: self.serialize(v) for k, v in value.items()}}
        if isinstance(value, list | tuple | range):
            return list(map(self.serialize, value))
        raise InputError(
            f"a model that holds a {type(value).__name__} cannot be saved without pickle; "
            "a config can name a Kernel, a similarity or an operator by its file, but no PairKernel"
        )

    def deserialize(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return tuple(map(self.deserialize, value)) if isinstance(value, list) else value
        if "index" in value:
            return self._held[value["type"]][value["index"]]
        if value["type"] == "items":
            return dict(self.deserialize(value["items"]))
        if value["type"] == "task":
            return TASKS[value["name"]]
        options = {key: self.deserialize(each) for key, each in value["options"].items()}
        if value["type"] == "mapping":
            return options
        if value["type"] not in OBJECTS:
            raise _from_newer_release(f"holds a {value['type']!r:.60}")
        cls, fields = OBJECTS[value["type"]]
        if unknown := options.keys() - (known := attributes(fields)).keys():
            raise _from_newer_release(f"has an option {min(unknown)!r:.60}")
        options = {known[key]: each for key, each in options.items()}
        if cls is UserCode:
            options["files"] = self._permissions.code_files
        check_types(cls, options)
        check_limits(cls, options)
        if issubclass(cls, Parser):  # earlier releases parsed a text as one sentence
            options = {"split_sentences": False} | options
        if issubclass(cls, Encoder):
            options, name = EARLIER_SETTINGS._asdict() | options, options["model"]
            options["model"] = self._encoders.get(name) or self._permissions.encoder(name)
        return cls(**options)

    def held(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The keys and the arrays of the spaces and the matrices that `serialize` has met."""
        spaces, matrices, axes = self._held.values()
        learnt = [each._stored() for each in matrices]
        keys: dict[str, Any] = {"spaces": list(map(list, spaces))}
        keys["matrices"] = [info["relations"] for info, _ in learnt]
        keys["functions"] = [info.get("functions") for info, _ in learnt]
        keys["respelling"] = [space._respells for space in spaces]
        arrays = {f"space{index}": space._vectors for index, space in enumerate(spaces)}
        arrays |= {f"axes{index}": each for index, each in enumerate(axes)}
        return keys, arrays | {
            f"{k}{i}": v for i, (_, own) in enumerate(learnt) for k, v in own.items()
        }

    def hold(self, keys: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        """Restore the spaces and matrices that `held` returned. Call it before `deserialize`."""
        for index, words in enumerate(keys["spaces"]):
            vectors = arrays[f"space{index}"]
            if vectors.ndim != 2 or len(vectors) != len(words) or set(map(type, words)) - {str}:
                raise ValueError("the words of its space do not fit their vectors")
            self._held["space"].append(space := WordSpace._of_unit_vectors(words, vectors))
            space._respells = bool(keys["respelling"][index])
        for index, relations in enumerate(keys.get("matrices", [])):
            functions = keys["functions"][index] if f"factors{index}" in arrays else None
            cls = FullAdditive if functions is None else LexicalFunction
            own: Any = {name: arrays.get(f"{name}{index}") for name in ("matrices", "factors")}
            info = {"relations": relations, "functions": functions}
            self._held["matrices"].append(cls._of_stored(info, own))
        while (name := f"axes{len(self._held['axes'])}") in arrays:
            if not 0 < arrays[name].shape[1] <= AXES:
                raise ValueError("its word matrices have another size")
            self._held["axes"].append(arrays[name])
