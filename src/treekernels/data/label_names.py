"""The classes' own names as texts. With few examples, `card_arrival` says much about its class."""

import re
from collections.abc import Iterable
from typing import Any

_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def label_texts(labels: Iterable[Any]) -> dict[Any, str]:
    """Each class's name in words, or nothing unless each has a word and words of its own."""
    classes = set(labels)
    if any(isinstance(own, tuple) for own in classes):  # sets of labels: each name has a set of one
        return {(k,): v for k, v in label_texts(x for own in classes for x in own).items()}
    if not all(isinstance(label, str) for label in classes):
        return {}
    texts = {label: " ".join(_BREAK.split(label)).strip().lower() for label in sorted(classes)}
    words = {tuple(re.findall(r"[^\W\d]{3,}|[^\W\d\x00-\u2fff]", text)) for text in texts.values()}
    usable = all(words) and len(words) == len(texts) and all(len(t) < 200 for t in texts.values())
    return texts if usable else {}
