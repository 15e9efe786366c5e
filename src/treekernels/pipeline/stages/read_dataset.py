from collections.abc import Mapping
from typing import Any

from treekernels.data.duplicates import check_gold
from treekernels.data.rows import Shape, read_dataset
from treekernels.data.table import Layout
from treekernels.utils.errors import located


def run(
    output: str, *, layout: Mapping[str, Any], shape: list[Any], train: str, test: str | None = None
) -> None:
    data = read_dataset(train, test, Layout(**layout), Shape(*shape))
    with located(train):
        check_gold([row.gold for row in data.train], [row.key for row in data.train])
    data.save(output)
