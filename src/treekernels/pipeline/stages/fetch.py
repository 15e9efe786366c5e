from collections.abc import Mapping
from typing import Any

from treekernels.data.inputs import unpack_input


def fetch_input(
    output: str, *, name: str, sha256: str, unpack: str, inputs: Mapping[str, Any]
) -> None:
    unpack_input(name, output, sha256=sha256, sources=inputs[name]["sources"], unpack=unpack)
