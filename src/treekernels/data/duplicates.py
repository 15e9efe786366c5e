"""Which rows are the same example, and so must share a fold and count once."""

import hashlib
import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from treekernels.trees.entities import untagged
from treekernels.utils.errors import InputError

log = logging.getLogger(__name__)


def example_key(texts: Iterable[str]) -> str:
    """Identify an example, ignoring case, punctuation, entities and a pair's order."""
    plain = map(untagged, texts)
    return "\t".join(sorted(" ".join(re.findall(r"\w+", t.casefold())) or t for t in plain))


def row_digests(texts: Sequence[str], width: int) -> np.ndarray:
    """64 bits of each row's `example_key`. Models store them, so the key must not change."""
    keys = (example_key(texts[at : at + width]) for at in range(0, len(texts), width))
    digests = (hashlib.sha256(key.encode(errors="replace")).digest()[:8] for key in keys)
    return np.frombuffer(b"".join(digests), "<u8")


def fold_groups(*columns: Any) -> list[int]:
    """Equal numbers for rows that share a value in any column, directly or through other rows.

    A column may be None, and so may a row's value.
    """
    leaders = list(range(len(columns[0])))

    def leader(row: int) -> int:
        while leaders[row] != row:
            leaders[row] = row = leaders[leaders[row]]
        return row

    for column in (each for each in columns if each is not None):
        firsts: dict[Any, int] = {}
        for row, value in enumerate(column):
            if value is not None:
                leaders[leader(row)] = leader(firsts.setdefault(value, row))
    return list(map(leader, range(len(leaders))))


def check_gold(labels: Sequence[Any], groups: Sequence[str | int]) -> None:
    """Refuse labels or scores that cannot be learnt from, and name classes with one text."""
    if isinstance(labels[0], float):
        if len(set(labels)) < 2:
            raise InputError("the training rows all have the same score")
        return
    if isinstance(labels[0], tuple):
        if len(set(labels)) < 2:
            raise InputError("the training rows all have the same labels")
        return
    sizes = Counter(label for label, _ in dict.fromkeys(zip(labels, groups, strict=True)))
    if len(sizes) < 2:
        raise InputError(f"the training rows have only one class, {labels[0]!r}")
    if rare := [label for label, size in sizes.items() if size < 2]:
        others = f", like {len(rare) - 1} more of the {len(sizes)} classes" * (len(rare) > 1)
        log.warning(
            "The class %r has 1 distinct example%s, so the held-out score counts it as wrong",
            *(rare[0], others),
        )
