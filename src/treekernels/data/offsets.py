"""Turning a row's offsets into entity tags, whatever they count: characters, bytes or tokens."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate

import regex

from treekernels.data.columns import OFFSETS
from treekernels.data.table import stored_value
from treekernels.trees.tokens import HAN_AND_KANA, SOUTHEAST_ASIAN, tagged
from treekernels.utils.errors import InputError
from treekernels.utils.text import is_number, parse_score

UNITS = "characters", "utf-16", "utf-8", "tokens", "tokens-inclusive"

_CODES = {"utf-16": ("utf-16-le", 2), "utf-8": ("utf-8", 1)}  # the codec, and a unit's bytes
# In these scripts no space need follow an entity.
_LETTER = rf"[\p{{L}}--[{HAN_AND_KANA}{SOUTHEAST_ASIAN}\p{{Hangul}}]]"
_TAG_INSIDE_A_WORD = regex.compile(rf"(?V1)(?<={_LETTER}\p{{M}}*)</?e[12]>[{_LETTER}\p{{M}}]")
_SPACE_INSIDE_A_TAG = re.compile(r"<e[12]>\s|\s</e[12]>")
_AFTER_A_BREAK = "an entity follows a line break, which counts as one character even as CR LF"
_INSIDE_A_WORD = (
    "an entity starts or ends inside a word, and takes all of it. Offsets count characters from 0, "
    "and the end is not included"
)


def with_tags(text: str, cells: Sequence[str], unit: str | None) -> str:
    """Put tags round the entities at these four offsets.

    Without a `unit` they count characters, and a row that may as well count others is refused.
    """
    edges = []
    for role, cell in zip(OFFSETS, map(stored_value, cells), strict=True):
        if not is_number(cell) or (edge := parse_score(cell)) % 1:
            raise InputError(f"{role} is {cell[:60]!r}, not a whole number")
        edges.append(int(edge))
    if not unit and not text.isascii():
        plain = _if_whole_words(text, edges, "characters")
        # Bytes are rare, so they are suspected only where characters cannot be right.
        for other in ["utf-16"] if plain else _CODES:
            if (found := _if_whole_words(text, edges, other)) and found != plain:
                raise InputError(
                    f"the offsets may count units of {other.upper()}, as in {found[:120]!r}; "
                    f"give --offsets {other}, or --offsets characters (offsets)"
                )
    return _tagged(text, edges, unit or "characters")


def doubt_about(tagged_text: str) -> str | None:
    """A notice for tags that seem to be shifted, or None."""
    if re.search(r"\n.*<e", tagged_text) and _is_shifted(tagged_text):
        return _AFTER_A_BREAK
    return _INSIDE_A_WORD if _TAG_INSIDE_A_WORD.search(tagged_text) else None


def _is_shifted(tagged_text: str) -> bool:
    return bool(_TAG_INSIDE_A_WORD.search(tagged_text) or _SPACE_INSIDE_A_TAG.search(tagged_text))


def _if_whole_words(text: str, edges: list[int], unit: str) -> str | None:
    with suppress(InputError):
        return None if _is_shifted(found := _tagged(text, edges, unit)) else found
    return None


def _tagged(text: str, edges: list[int], unit: str) -> str:
    if unit in _CODES:
        edges = [_characters_before(text, edge, unit) for edge in edges]
    elif unit != "characters":
        edges = [x for at in (0, 2) for x in _token_span(text, edges[at], edges[at + 1], unit)]
    return tagged(text, edges[:2], edges[2:])


def _characters_before(text: str, edge: int, unit: str) -> int:
    codec, size = _CODES[unit]
    with suppress(UnicodeError):
        if 0 <= edge * size <= len(encoded := text.encode(codec)):
            return len(encoded[: edge * size].decode(codec))
    raise InputError(f"as {unit.upper()}, the offset {edge} cuts a character or leaves the text")


def _token_span(text: str, start: int, end: int, unit: str) -> tuple[int, int]:
    """Locate a run of tokens, which single spaces part."""
    starts = [0, *accumulate(len(token) + 1 for token in text.split(" "))]
    if not 0 <= start < (after := end + (unit == "tokens-inclusive")) < len(starts):
        hint = "; if an end is the last token, give --offsets tokens-inclusive" * (start == after)
        raise InputError(
            f"the entity from {start} to {end} is empty, or outside the text's {len(starts) - 1} "
            f"tokens, which count from 0{hint}"
        )
    return starts[start], starts[after] - 1
