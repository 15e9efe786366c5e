"""Marking words of a text and laying out figures, for a terminal or a page."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import ceil
from typing import IO, Any, TypeVar

import click

from treekernels.trees.tokens import Span
from treekernels.utils.text import printable

T = TypeVar("T")

FAINTEST = 0.1  # a weaker shade is not drawn
# Backgrounds among a terminal's 256, from pale to strong: greens for, and purples against.
_BACKGROUNDS = {1: 194, 2: 157, 3: 78, -1: 225, -2: 183, -3: 141}
_BLACK = 16


def inside(span: Span, marks: Mapping[Span, T]) -> dict[Span, T]:
    """Keep the marks within a span of their text, and count their places from its start."""
    start, end = span
    return {(a - start, b - start): mark for (a, b), mark in marks.items() if start <= a < b <= end}


def padded(rows: Sequence[Sequence[str]], strip: bool = True) -> list[str]:
    """Indent a table's rows, with its figures aligned to the right and the rest to the left."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    cells = ([figure.rjust(max(first, 7)), *map(str.ljust, rest, widths)] for figure, *rest in rows)
    lines = ("  " + "  ".join(row) for row in cells)
    return [line.rstrip() if strip else line for line in lines]


def has_colour(stream: IO[Any]) -> bool:
    """Whether a stream is a terminal that takes colour, and the user has not set NO_COLOR."""
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def shaded(text: str, shades: Mapping[Span, float], colour: bool) -> str:
    """Shade spans of a text by values from -1 to 1: in colour, or else with signs after them.

    >>> shaded("not a bad film", {(0, 3): 1, (4, 5): 0.01, (6, 9): -0.5}, colour=False)
    'not[+++] a bad[--] film'
    """

    def shown(piece: str, shade: float | None) -> str:
        if not (level := _level(shade or 0)):
            return piece
        if colour:
            return click.style(piece, fg=_BLACK, bg=_BACKGROUNDS[level])
        return f"{piece}[{'+' * level or '-' * -level}]"

    return "".join(shown(*each) for each in pieces(text, shades))


def highlighted(text: str, spans: Iterable[Span], colour: bool) -> str:
    """Set spans of a text in bold and underline them or, without colour, put them in brackets.

    >>> highlighted("not a bad film", [(6, 9)], colour=False)
    'not a [bad] film'
    """

    def shown(piece: str) -> str:
        return click.style(piece, bold=True, underline=True) if colour else f"[{piece}]"

    each = pieces(text, dict.fromkeys(spans, True))
    return "".join(shown(piece) if marked else piece for piece, marked in each)


def _level(shade: float) -> int:
    """Round a shade to a whole level from -3 to 3."""
    if abs(shade) < FAINTEST:
        return 0
    return min(ceil(3 * abs(shade)), 3) * (1 if shade > 0 else -1)


def pieces(text: str, values: Mapping[Span, T]) -> Iterator[tuple[str, T | None]]:
    """Cut a text into printable pieces: each span with its value, and the gaps with None."""
    text, done = printable(re.sub(r"\s", " ", text)), 0
    for start, end in sorted(values):
        yield text[done:start], None
        yield text[start:end], values[start, end]
        done = end
    yield text[done:], None
