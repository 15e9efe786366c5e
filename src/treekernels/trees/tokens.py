"""The one tokenizer for text that no parser has cut, and the places of a text's two entities.

A text with entities is everywhere one string: `The <e1>cat</e1> has <e2>fur</e2>`.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any, Literal, NamedTuple

import regex

from treekernels.utils.errors import InputError

Span = tuple[int, int]  # from its first character to the one after its last

# Character sets for `regex` in its version 1. The `\w` of `re` leaves out combining marks, such as
# the vowels of Hindi, and the joiners inside Persian words.
_LETTER, _MARK = r"[\p{L}\p{N}_]", r"[\p{M}\p{Join_Control}]"
IN_WORD = f"[{_LETTER}{_MARK}]"
# Scripts that have no spaces between words. The second set is Thai, Lao, Khmer, Burmese and others.
HAN_AND_KANA = r"[\p{Han}\u3040-\u30ff\uff66-\uff9f]"
SOUTHEAST_ASIAN = r"\p{Line_Break=Complex_Context}"
WORD = f"{_LETTER}{IN_WORD}*"  # in any script, up to a space or a punctuation mark


def _tokens(by_character: str) -> regex.Pattern[str]:
    """Match a word, or else one character with its marks, as for all of the set `by_character`."""
    letter = f"[{_LETTER}--{by_character}]"
    return regex.compile(rf"(?V1){letter}[{letter}{_MARK}]*|[^\s\x1c-\x1f]{_MARK}*")


# A stored model or index names the version that it was made with, and goes on cutting texts by it.
# Version 1 also leaves Universal Dependencies unconverted.
Tokenizer = Literal[1, 2]
TOKENIZER: Tokenizer = 2
_FIRST_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0eff"
_TOKEN: dict[int, Any] = {
    1: re.compile(rf"(?:[^\W\u3040-\u30ff\u3400-\u9fff]|[{_FIRST_MARKS}])+|\S"),
    2: _tokens(HAN_AND_KANA),  # an encoder finds Thai's words itself, if the letters stay together
}
_TERM: dict[int, Any] = {
    1: re.compile(r"\w+|[^\w\s]"),
    2: _tokens(f"[{HAN_AND_KANA}{SOUTHEAST_ASIAN}]"),
}
_STARTS_WORD = regex.compile(_LETTER).match
_QUOTES = str.maketrans(dict.fromkeys("‘’‚‛‹›ʼ´′＇", "'") | dict.fromkeys("“”„‟«»″＂", '"'))

_WHOLE, _WINDOW = 10_000, 160  # characters that `word_spans` aligns at once

_TAG = re.compile(r"</?e[12]>", re.IGNORECASE)
_TAGS = "<e1>", "</e1>", "<e2>", "</e2>"


def plain_quotes(text: str) -> str:
    """Replace typographic quotes and apostrophes by ASCII's. Every character keeps its place."""
    return text if text.isascii() else text.translate(_QUOTES)


def tokens_of(text: str, tokenizer: int = TOKENIZER) -> tuple[str, ...]:
    """Split a text into words and punctuation marks. A Chinese or Japanese character is a word."""
    return tuple(_TOKEN[tokenizer].findall(plain_quotes(text)))


def token_spans(text: str, tokenizer: int = TOKENIZER) -> list[Span]:
    """Locate each of `tokens_of(text)`. Together they hold all but the white space."""
    return [token.span() for token in _TOKEN[tokenizer].finditer(plain_quotes(text))]


def terms_of(text: str, tokenizer: int = TOKENIZER) -> list[str]:
    """Split a text into tokens for counting: all scripts without spaces are cut into characters."""
    return _TERM[tokenizer].findall(text)


def split_words(text: str) -> list[str]:
    """List a text's words and numbers as they are written: `terms_of` without the punctuation.

    >>> split_words("Top-up: किताब है। 很好!")
    ['Top', 'up', 'किताब', 'है', '很', '好']
    """
    return list(filter(_STARTS_WORD, terms_of(text)))


def overlapping(spans: Sequence[Span], span: Span) -> range:
    """The indices of the sorted `spans` that share a character with `span`."""
    return range(
        bisect_right(spans, span[0], key=lambda each: each[1]),
        bisect_left(spans, span[1], key=lambda each: each[0]),
    )


def word_spans(text: str, words: Sequence[str]) -> list[Span]:
    """Locate a parser's words in the text. Rewritten ones, as `de le` for `du`, share a span."""
    places = [at for at, character in enumerate(text) if not character.isspace()]
    letters, words = "".join(text.split()), ["".join(word.split()) for word in words]
    origins = _origins(plain_quotes("".join(words)), plain_quotes(letters))
    spans, start = [], 0
    for word in words:
        own = origins[start : start + len(word)] or origins[start - 1 : start] or [0]
        spans.append((places[own[0]], places[own[-1]] + 1))
        start += len(word)
    return spans


def _origins(written: str, original: str) -> list[int]:
    """Map each written character to one of the original. A changed stretch is spread evenly."""
    if written == original:
        return list(range(len(written)))
    origins = []
    for a, b, c, d in _stretches(written, original):
        if c == d:  # what was inserted goes with the character before, unless there is none
            c, d = max(c - 1, 0), max(c, 1)
        origins += [c + at * (d - c) // (b - a) for at in range(b - a)]
    return origins


def _stretches(x: str, y: str) -> Iterator[tuple[int, int, int, int]]:
    """Yield the start and the end in x and in y of each stretch that is equal, or changed.

    difflib takes quadratic time, so a long text goes through it in windows. Each is trusted up to
    its last long match.
    """
    from difflib import SequenceMatcher

    size, i, j = _WINDOW if len(y) > _WHOLE else len(x) + len(y), 0, 0
    while i < len(x):
        found = SequenceMatcher(
            None, x[i : i + size], y[j : j + size], autojunk=False
        ).get_opcodes()
        sure = [at for at, (tag, a, b, _, _) in enumerate(found) if tag == "equal" and b - a > 7]
        if sure and i + size < len(x):
            del found[sure[-1] + 1 :]
        yield from ((i + a, i + b, j + c, j + d) for _, a, b, c, d in found)
        i, j = i + found[-1][2], j + found[-1][4]


class Entities(NamedTuple):
    """A text without its tags, and where its two entities are in it."""

    text: str  # as `untagged` gives it
    first: Span
    second: Span


def has_tags(text: str) -> bool:
    return bool(_TAG.search(text))


def untagged(text: str) -> str:
    """Remove the entity tags, and the surplus white space that they leave."""
    return " ".join(_TAG.sub("", text).split()) if has_tags(text) else text


def blanked(text: str) -> str:
    """Replace the entity tags by spaces, so that every other character keeps its place."""
    return _TAG.sub(lambda tag: " " * len(tag[0]), text)


def entities_of(text: str) -> Entities:
    """Locate a tagged text's entities, without white space at their edges. They may overlap."""
    found = [tag.lower() for tag in _TAG.findall(text)]
    for tag in _TAGS:
        if (count := found.count(tag)) != 1:
            fault = f"occurs {count} times" if count else "is missing"
            raise InputError(f"the tag {tag} {fault}; a row needs <e1>...</e1> and <e2>...</e2>")
    plain, letters = untagged(text), 0
    places = [at for at, character in enumerate(plain) if not character.isspace()]
    before = {}  # each tag, and how many of those characters precede it
    for tag, piece in zip(found, _TAG.split(text), strict=False):
        before[tag] = letters = letters + len("".join(piece.split()))

    def span(opening: str, closing: str) -> Span:
        if before[opening] >= before[closing]:
            raise InputError(f"there is no text between {opening} and {closing}")
        return places[before[opening]], places[before[closing] - 1] + 1

    return Entities(plain, span(*_TAGS[:2]), span(*_TAGS[2:]))


def tagged(text: str, first: Any, second: Any) -> str:
    """Insert the entity tags at two (start, end) offsets that a user gave."""
    if has_tags(text):
        raise InputError("the text has entity tags as well as offsets; give one or the other")
    for span in (first, second):
        pair = isinstance(span, tuple | list) and len(span) == 2
        if not (pair and all(isinstance(edge, Integral) for edge in span)):
            raise InputError(f"an entity is a start and an end, such as (4, 7), not {span!r:.60}")
        if not 0 <= span[0] < span[1] <= len(text):
            raise InputError(
                f"the entity from {span[0]} to {span[1]} is empty, or outside the text's "
                f"{len(text)} characters; offsets count from 0, and the end is not included"
            )
    # From the end, so that no offset shifts. Where two tags meet, the closing one is first.
    for at, tag in sorted(zip((*first, *second), _TAGS, strict=True), reverse=True):
        text = text[:at] + tag + text[at:]
    return text
