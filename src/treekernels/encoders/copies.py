"""An encoder's copy that is only data, so that it can be opened whoever made it.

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
    is_pinned_copy,
    pinned_files,
)
from treekernels.encoders.transformer import Transformer
from treekernels.utils.errors import InputError
from treekernels.utils.files import read_json, scratch_beside, write_json

ARCHITECTURES = (
    *("albert", "bert", "camembert", "deberta", "deberta-v2", "distilbert", "electra"),
    *("modernbert", "mpnet", "roberta", "xlm-roberta"),
)

_AS_IT_IS = {"tokenizer_class": "PreTrainedTokenizerFast"}  # any other class would rebuild it
_UNUSED = "auto_map", "configuration_files", "transformers_weights", "id2label", "label2id"


def copy_encoder(name: str, folder: Path) -> None:
    """A pinned encoder is copied as it is. Any other's weights become safetensors."""
    if name in PINNED:
        _copy_files(pinned_files(name), folder)
        return
    transformer = Transformer(name)
    with scratch_beside(folder) as scratch:
        transformer.save(scratch / "saved")
        _copy_files(scratch / "saved", folder)
    write_json(folder / TOKENIZER_CONFIG, _AS_IT_IS | {"model_max_length": transformer.window})
    if not is_pinned_copy(folder):  # which is told by this file's checksum
        write_json(folder / CONFIG, _needed(read_json(folder / CONFIG)))


def check_copy(name: str, folder: Path, checksums: Mapping[str, str]) -> None:
    """`checksums` has all of the folder's files."""
    if name in PINNED:
        if checksums != dict(zip(FILES, PINNED[name][1:], strict=True)):
            raise InputError(f"its files are not those that treekernels pins for {name}")
        return
    if other := checksums.keys() ^ {*FILES, TOKENIZER_CONFIG}:
        raise InputError(f"it has other files than an encoder's, or lacks one: {min(other)!r:.60}")
    tokenizer, config = read_json(folder / TOKENIZER_CONFIG), read_json(folder / CONFIG)
    if tokenizer != _AS_IT_IS | {"model_max_length": int(tokenizer["model_max_length"])}:
        raise InputError(f"its {TOKENIZER_CONFIG} has settings that could name code or files")
    if is_pinned_copy(folder):
        return
    if (kind := config.get("model_type")) not in ARCHITECTURES:
        raise InputError(
            f"its architecture is {kind!r:.60}, and only these are known to be plain data: "
            + ", ".join(ARCHITECTURES)
        )
    has_paths = {"/", "\\"} & set(json.dumps(config, ensure_ascii=False))
    if has_paths or config != _needed(config) or "quantization_config" in config:
        raise InputError(f"its {CONFIG} has settings that could name code or files")


def _needed(config: Mapping[str, Any]) -> dict[str, Any]:
    return {k: value for k, value in config.items() if k not in _UNUSED and not k.startswith("_")}


def _copy_files(source: Path, folder: Path) -> None:
    """Without their modes, since safetensors makes a file that only its owner can read."""
    folder.mkdir()
    for file in FILES:
        shutil.copyfile(source / file, folder / file)
