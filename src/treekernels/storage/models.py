"""A model as a folder of JSON and arrays, which holds its word space and no pickle."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from treekernels.data.groups import Seen
from treekernels.encoders.encoder import Encoder, contexts_of
from treekernels.learning.validation import FitRecord
from treekernels.models.model import Examples, Model, as_damage, damaged
from treekernels.models.parser import description
from treekernels.models.registry import Part
from treekernels.models.values import encode_for, encoders_of
from treekernels.storage import migrations
from treekernels.storage.bundles import read_bundled
from treekernels.storage.checks import check_arrays, check_files, check_model
from treekernels.storage.format import WEIGHTS, Codec, attributes, fields_of, weights_of
from treekernels.storage.permissions import Permissions
from treekernels.trees.forest import Forest
from treekernels.trees.tree_file import arrays_by_form, forests_by_form
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath, read_json, recover
from treekernels.utils.progress import step
from treekernels.utils.store import HEADER, Format

FORMAT = Format("estimator", 3, older=(1, 2))

# The fields of the header's `info` that are a Model's attributes, as in `format.OBJECTS`.
_FIELDS = attributes(
    "spec parts record root_kinds given_form parsed_by known_rows abstention file indicators "
    "stages tokenizer"
)


@step("Saving the model")
def write_model(
    model: Model, path: StrPath, *, space: StrPath | None = None, held_out: bool = False
) -> None:
    """Store a model in the current format.

    With `space`, the folder of the model's word space, the two share one file of vectors.
    With `held_out`, the record keeps the training rows' cross-validated predictions.
    """
    codec, examples, encoders = Codec(), model.examples, _encoders(model)
    kept = replace(model, record=model.record if held_out else replace(model.record, held_out=()))
    if model.parsed_by == "" and model.needs_parses:
        kept.parsed_by = description(model.spec.parser)
    info = {key: codec.serialize(getattr(kept, own)) for key, own in _FIELDS.items()}
    info["weights"], arrays = fields_of(model.weights, WEIGHTS)
    info["examples"] = {"texts": examples.texts, "labels": examples.labels}
    keys, held = codec.held()
    info |= keys
    arrays |= held | {"features": examples.features} | model.seen._asdict()
    arrays |= arrays_by_form(examples.trees)
    arrays |= {"familiarity": model.abstention.weights} if model.abstention else {}
    encode_for(*_compared(model))
    for index, (encoder, trees) in enumerate(encoders):  # or each process would encode them again
        arrays[f"tokens{index}"] = np.vstack(encoder._raw(contexts_of(trees)))
    with FORMAT.writing(FORMAT.target(path)) as stored:
        stored.info.update(info, sha256=checksum(info, arrays))
        if space and arrays.pop("space0", None) is not None:
            stored.link("space0", Path(space, "vectors.npy"))
        stored.add(**arrays)


def copy_as_selected(source: StrPath, target: StrPath, name: str) -> None:
    """Copy a run's best model, sharing its arrays, and record that it is the model `name`."""
    info, arrays = FORMAT.load(source)
    del info["sha256"]
    info["record"]["options"]["selected"] = name
    FORMAT.copy(source, target, info | {"sha256": checksum(info, arrays)})


def read_record(path: StrPath) -> FitRecord:
    """Read only a stored model's record, which is much quicker than opening the model."""
    return Codec().deserialize(migrations.upgraded(*FORMAT.load(path))[0]["record"])


@step("Opening the model")
def read_model(path: StrPath, permissions: Permissions | None = None) -> Model:
    """Open a model or a bundle of any release, with the checks that a stranger's files need."""
    permissions = permissions or Permissions()
    if (folder := permissions.encoder_folder) and not Path(folder).expanduser().is_dir():
        raise InputError(f"{folder}: no encoder's folder is there")
    _check_folder(path)
    bundled = read_bundled(Path(path), permissions)
    model = _read(path, permissions, bundled.encoders)
    with as_damage(path), located(path):
        check_model(model)
        permissions.apply(model, bundled.parser)
    return model


def _check_folder(path: StrPath) -> None:
    recover(path)
    if not Path(path, HEADER).is_file():
        raise InputError(f"{path}: no model is there; one is a folder that holds {HEADER}")
    check_files(Path(path), Path(path))


def _read(path: StrPath, permissions: Permissions, encoders: Mapping[str, str]) -> Model:
    with as_damage(path):
        if read_json(Path(path, HEADER))["format"] == migrations.BARE_WEIGHTS.header()["format"]:
            model = migrations.workflow_model(Path(path), permissions)
        else:
            model = _saved_model(path, Codec(permissions, encoders))
    # What goes wrong in the user's own code is no damage.
    model.source = None if permissions.operator_file else str(path)
    return model


def _saved_model(path: StrPath, codec: Codec) -> Model:
    info, arrays = FORMAT.load(path)
    check_arrays(arrays)
    if info.pop("sha256") != checksum(info, arrays):
        raise damaged(path, "its checksum is wrong")
    json.dumps(info, ensure_ascii=False).encode()  # half a surrogate pair could not be printed
    with located(path):
        model = _model(*migrations.upgraded(info, arrays), codec)
        encoders = [each for part in model.parts for each in encoders_of(part)]
        for index, (encoder, trees) in enumerate(_encoders(model)):
            sentences = contexts_of(trees)
            for equal in (each for each in encoders if each == encoder):
                equal._restore(sentences, arrays[f"tokens{index}"])
    return model


def _model(info: dict[str, Any], arrays: Mapping[str, np.ndarray], codec: Codec) -> Model:
    codec.hold(info, arrays)
    examples, trees = info["examples"], forests_by_form(arrays)
    fields = {own: codec.deserialize(info[key]) for key, own in _FIELDS.items()}
    if fields["abstention"]:
        fields["abstention"] = replace(fields["abstention"], weights=arrays["familiarity"])
    return Model(
        weights=migrations.linear(
            weights_of(info["weights"], arrays), fields["spec"], fields["parts"]
        ),
        examples=Examples(examples["texts"], examples["labels"], trees, arrays["features"]),
        seen=Seen(**{name: arrays[name] for name in Seen._fields if name in arrays}),
        **fields,
    )


def _encoders(model: Model) -> list[tuple[Encoder, Forest]]:
    """Each encoder that the examples went through, with their trees."""
    each = zip(*_compared(model), strict=True)
    return list({encoder: trees for part, trees in each for encoder in encoders_of(part)}.items())


def _compared(model: Model) -> tuple[list[Part], list[Forest]]:
    """The parts that compare with the examples through an encoder, and their trees."""
    trees = model.examples.trees
    parts = model.spec.training.compared(model.parts)
    parts = [part for part in parts if trees.get(part.form) and encoders_of(part)]
    return parts, [trees[part.form] for part in parts]


def checksum(info: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> str:
    """The SHA-256 of a header's `info` and the arrays, which reveals accidental damage."""
    digest = hashlib.sha256(json.dumps(info, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
