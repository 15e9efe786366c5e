from collections.abc import Mapping
from typing import Any

from treekernels.data.inputs import unpack_input


def fetch_input(
    output: str, *, name: str, sha256: str, unpack: str, inputs: Mapping[str, Any]
) -> None:
    declared = {"sha256": sha256, "unpack": unpack, "sources": inputs[name]["sources"]}
    unpack_input(name, declared, output)
