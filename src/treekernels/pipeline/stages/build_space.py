from typing import Any

from treekernels.space.counts import Counts
from treekernels.space.reduce import reduce


def run(output: str, *, counts: str, **settings: Any) -> None:
    reduce(Counts.load(counts), **settings).save(output)
