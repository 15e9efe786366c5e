from collections.abc import Mapping
from typing import Any

from treekernels.data.rows import Shape, read_dataset
from treekernels.data.table import Layout


def run(
    output: str, *, layout: Mapping[str, Any], shape: list[Any], train: str, test: str | None = None
) -> None:
    read_dataset(train, test, Layout(**layout), Shape(*shape)).save(output)
