"""A text's words and punctuation marks, found without a parser."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

Span = tuple[int, int]  # from its first character to the one after its last

# Chinese and Japanese have no spaces, so each character is a token. `\w` leaves out the combining
# marks of accents and of the Arabic, Hebrew, Indic and Thai scripts.
_UNSPACED, _MARKS = (
    "\u3040-\u30ff\u3400-\u9fff",
    "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0eff",
)
_TOKEN = re.compile(rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])+|\S")
_QUOTES = str.maketrans(dict.fromkeys("‘’‚‛‹›ʼ´′＇", "'") | dict.fromkeys("“”„‟«»″＂", '"'))


def plain_quotes(text: str) -> str:
    """Replace typographic quotes and apostrophes by ASCII's. Every character keeps its place."""
    return text if text.isascii() else text.translate(_QUOTES)


def tokens_of(text: str) -> tuple[str, ...]:
    """Split a text into its words and punctuation marks."""
    return tuple(_TOKEN.findall(plain_quotes(text)))


def token_spans(text: str) -> list[Span]:
    """Locate each of `tokens_of(text)`. Together they hold all but the white space."""
    return [token.span() for token in _TOKEN.finditer(plain_quotes(text))]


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
    from difflib import SequenceMatcher

    origins = []
    for _, a, b, c, d in SequenceMatcher(None, written, original, autojunk=False).get_opcodes():
        if c == d:  # what was inserted goes with the character before, unless there is none
            c, d = max(c - 1, 0), max(c, 1)
        origins += [c + at * (d - c) // (b - a) for at in range(b - a)]
    return origins
