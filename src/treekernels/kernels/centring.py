"""The encoders inside a kernel, and centring them on training trees."""

from dataclasses import fields, is_dataclass, replace
from typing import Any

from treekernels.kernels.algebra import Kernel
from treekernels.space.encoder import Encoder
from treekernels.trees.tree import Tree


def centred(part: Any, trees: list[Tree]) -> Any:
    """A kernel, with each of its encoders centred on these trees."""
    if isinstance(part, Encoder):
        return part.centred(trees)
    if not (isinstance(part, Kernel) and is_dataclass(part) and encoders_of(part)):
        return part
    return replace(part, **{f.name: centred(getattr(part, f.name), trees) for f in fields(part)})


def encoders_of(kernel: Kernel) -> list[Encoder]:
    spaces = (getattr(part, "space", None) for part in kernel._leaves())
    return list(dict.fromkeys(space for space in spaces if isinstance(space, Encoder)))
