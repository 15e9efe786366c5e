"""Which rows are the same example, and so must share a fold and count once."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from treekernels.utils.errors import InputError

log = logging.getLogger(__name__)


def example_key(texts: Iterable[str]) -> str:
    """Identify an example, ignoring case, punctuation and a pair's order, as most trees do."""
    return "\t".join(sorted(" ".join(re.findall(r"\w+", t.casefold())) or t for t in texts))


def check_gold(labels: Sequence[Any], groups: Sequence[str | int]) -> None:
    """Refuse labels or scores that cannot be learnt from, and name classes with one text."""
    if isinstance(labels[0], float):
        if len(set(labels)) < 2:
            raise InputError("the training pairs all have the same score")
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
