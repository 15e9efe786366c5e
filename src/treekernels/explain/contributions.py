"""The parts into which a decision is split."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from treekernels.explain.matches import WordMatch
from treekernels.trees.tokens import Span


class WordPart(NamedTuple):
    contribution: float
    word: str
    span: Span  # in the text


class Passage(NamedTuple):
    contribution: float
    text: str
    span: Span


class KernelPart(NamedTuple):
    contribution: float
    name: str


class ExamplePart(NamedTuple):
    contribution: float
    similarity: float
    label: Any
    text: str
    matches: list[WordMatch]


class Contrast(NamedTuple):
    """A margin, split by word, by training example and by kernel. See `Explanation`."""

    against: Any
    margin: float
    baseline: float
    words: list[WordPart]
    unsplit: float
    examples: list[ExamplePart]
    kernels: list[KernelPart]


class PathStep(NamedTuple):
    contribution: float
    word: str
    link: str  # to the next word, such as "-dobj->", which points from a head to its dependent


class AlignedWords(NamedTuple):
    similarity: float
    first: str  # either is "" where the other has no counterpart
    second: str


def largest_first(parts: Sequence[Any]) -> list[Any]:
    """Sort parts by the size of their contributions, for or against."""
    return sorted(parts, key=lambda part: -abs(part.contribution))
