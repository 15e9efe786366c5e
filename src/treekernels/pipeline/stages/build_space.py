from typing import Any

from treekernels.space.counts import Counts
from treekernels.space.reduce import factorise


def run(output: str, *, counts: str, **settings: Any) -> None:
    space, folding = factorise(Counts.load(counts), **settings)
    space._save(output, **folding._asdict())
