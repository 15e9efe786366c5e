"""Kernels, parsers and recipes as JSON. Reading makes objects of the listed types alone."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from treekernels.encoders.encoder import Encoder
from treekernels.kernels.composition.operators import UserOperator
from treekernels.models.kernels import STORED_TYPES, Part, Tuning
from treekernels.models.learners import Training
from treekernels.models.parser import BundledParser, CachedParser, Parser
from treekernels.models.recipe import Recipe, Relative
from treekernels.models.tasks import TASKS, Task
from treekernels.space.word_space import WordSpace
from treekernels.storage.checks import check_limits, check_types
from treekernels.storage.permissions import Permissions
from treekernels.utils.errors import InputError

_TYPES: dict[str, Any] = STORED_TYPES | {
    **{"parser": Parser, "cached parser": CachedParser},
    **{"recipe": Recipe, "part": Part, "tuning": Tuning, "training": Training},
}
_NAMES = {cls: name for name, cls in _TYPES.items()}


class Codec:
    """Word spaces and FADD's matrices are stored once each, as arrays. JSON has their indices."""

    def __init__(
        self, permissions: Permissions | None = None, encoders: Mapping[str, str] | None = None
    ) -> None:
        """`encoders` has what stands for the stored names of those that a bundle brings."""
        self._held: dict[str, list[Any]] = {"space": [], "matrices": []}
        self._permissions = permissions or Permissions()
        self._encoders = encoders or {}

    def serialize(self, value: Any) -> Any:
        value = value.tolist() if hasattr(value, "tolist") else value
        value = value.unbundled() if isinstance(value, BundledParser) else value
        if value is None or isinstance(value, str | int | float | Path):
            return str(value) if isinstance(value, Path) else value
        if isinstance(value, Task):
            return {"type": "task", "name": value.name}
        name = "space" if isinstance(value, WordSpace) else _NAMES.get(type(value))
        if (held := self._held.get(name or "")) is not None:
            held += [] if value in held else [value]
            return {"type": name, "index": held.index(value)}
        if name:
            keys = [each.name for each in fields(value)] if is_dataclass(value) else value._fields
            options = {key: self.serialize(getattr(value, key)) for key in keys}
            check_limits(type(value), options)
            return {"type": name, "options": options | ({"file": None} if "file" in keys else {})}
        if isinstance(value, Mapping):
            if not all(isinstance(key, str) for key in value):  # JSON would make them strings
                return {"type": "items", "items": self.serialize(list(value.items()))}
            return {"type": "mapping", "options": {k: self.serialize(v) for k, v in value.items()}}
        if isinstance(value, Relative):
            return {"type": "relative", "items": list(value)}
        if isinstance(value, list | tuple | range):
            return list(map(self.serialize, value))
        raise InputError(
            f"a model that holds a {type(value).__name__} cannot be saved without pickle"
        )

    def deserialize(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return tuple(map(self.deserialize, value)) if isinstance(value, list) else value
        if "index" in value:
            return self._held[value["type"]][value["index"]]
        if value["type"] == "items":
            return dict(self.deserialize(value["items"]))
        if value["type"] == "relative":
            return Relative(value["items"])
        if value["type"] == "task":
            return TASKS[value["name"]]
        options = {key: self.deserialize(each) for key, each in value["options"].items()}
        if value["type"] == "mapping":
            return options
        if (cls := _TYPES.get(value["type"])) is None:
            raise InputError(
                f"it holds a {value['type']!r:.60}, which only a newer release may know; upgrade "
                "treekernels"
            )
        check_types(cls, options)
        check_limits(cls, options)
        if issubclass(cls, Parser):
            options.setdefault("_as_released", True)
        if cls is UserOperator:
            options["file"] = (file := self._permissions.operator_file) and str(file)
        if issubclass(cls, Encoder):
            name = options["model"]
            options["model"] = self._encoders.get(name) or self._permissions.encoder(name)
        return cls(**options)

    def held(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The keys and the arrays of the spaces and the matrices that `serialize` has met."""
        spaces, matrices = self._held.values()
        keys = {"spaces": list(map(list, spaces)), "matrices": [m.relations for m in matrices]}
        arrays = {f"space{index}": space._vectors for index, space in enumerate(spaces)}
        return keys, arrays | {f"matrices{i}": m._matrices for i, m in enumerate(matrices)}

    def hold(self, keys: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        """Take what `held` gave, before `deserialize`."""
        for index, words in enumerate(keys["spaces"]):
            vectors = arrays[f"space{index}"]
            if vectors.ndim != 2 or len(vectors) != len(words) or set(map(type, words)) - {str}:
                raise ValueError("the words of its space do not fit their vectors")
            self._held["space"].append(WordSpace._of_unit_vectors(words, vectors))
        for index, relations in enumerate(keys.get("matrices", [])):
            matrices = _TYPES["matrices"]._of_array(relations, arrays[f"matrices{index}"])
            self._held["matrices"].append(matrices)
