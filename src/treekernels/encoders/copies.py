"""Copying an encoder into a bundle as plain data, which is safe to open whoever made it.

transformers follows a folder's settings to code, other folders and the hub. So a copy has only
certain files, and its settings have no way to name any of those.
"""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from treekernels.encoders.onnx_bert import (
    CONFIG,
    FILES,
    PINNED,
    TOKENIZER_CONFIG,
    pinned_files,
    pinned_name,
)
from treekernels.encoders.transformer import Transformer
from treekernels.utils.errors import InputError
from treekernels.utils.files import read_json, scratch_beside, write_json

ARCHITECTURES = (
    *("albert", "bert", "camembert", "deberta", "deberta-v2", "distilbert", "electra"),
    *("modernbert", "mpnet", "roberta", "xlm-roberta"),
)

_PLAIN_TOKENIZER = {"tokenizer_class": "PreTrainedTokenizerFast"}  # others rebuild tokenizer.json
_UNUSED = "auto_map", "configuration_files", "transformers_weights", "id2label", "label2id"


def copy_encoder(name: str, revision: str | None, folder: Path) -> None:
    """Copy an encoder into a new folder: a pinned one unchanged, and any other as safetensors."""
    if name in PINNED:
        _copy_files(pinned_files(name), folder)
        return
    transformer = Transformer(name, revision=revision)
    with scratch_beside(folder) as scratch:
        transformer.save(scratch / "saved")
        _copy_files(scratch / "saved", folder)
    write_json(
        folder / TOKENIZER_CONFIG, _PLAIN_TOKENIZER | {"model_max_length": transformer.longest}
    )
    if not pinned_name(folder):  # a pinned encoder is known by its config's checksum
        write_json(folder / CONFIG, _without_unused(read_json(folder / CONFIG)))


def check_copy(name: str, folder: Path, checksums: Mapping[str, str]) -> None:
    """Refuse a copy that is not plain data. `checksums` covers all of the folder's files."""
    if name in PINNED:
        if checksums != dict(zip(FILES, PINNED[name][1:], strict=True)):
            raise InputError(f"its files are not those that treekernels pins for {name}")
        return
    if other := checksums.keys() ^ {*FILES, TOKENIZER_CONFIG}:
        raise InputError(f"it has other files than an encoder's, or lacks one: {min(other)!r:.60}")
    tokenizer, config = read_json(folder / TOKENIZER_CONFIG), read_json(folder / CONFIG)
    if tokenizer != _PLAIN_TOKENIZER | {"model_max_length": int(tokenizer["model_max_length"])}:
        raise InputError(f"its {TOKENIZER_CONFIG} has settings that could name code or files")
    if pinned_name(folder):
        return
    if (kind := config.get("model_type")) not in ARCHITECTURES:
        raise InputError(
            f"its architecture is {kind!r:.60}, and only these are known to be plain data: "
            + ", ".join(ARCHITECTURES)
        )
    has_paths = {"/", "\\"} & set(json.dumps(config, ensure_ascii=False))
    if has_paths or config != _without_unused(config) or "quantization_config" in config:
        raise InputError(f"its {CONFIG} has settings that could name code or files")


def _without_unused(config: Mapping[str, Any]) -> dict[str, Any]:
    return {k: value for k, value in config.items() if k not in _UNUSED and not k.startswith("_")}


def _copy_files(source: Path, folder: Path) -> None:
    """Copy an encoder's files without their modes, since safetensors writes a private file."""
    folder.mkdir()
    for file in FILES:
        shutil.copyfile(source / file, folder / file)
