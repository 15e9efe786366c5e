"""Tagged text with a token on each line, WaCky or CoNLL-U, as `lemma::p` keys."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treekernels.space.line_cache import LineCache
from treekernels.space.vocabulary import BREAK, Tokens, Vocabulary, clean, decode
from treekernels.trees.labels import word_key

IGNORED, MALFORMED = -2, -3

_BOUNDARY = re.compile(r"</?(s|text)(\s|/?>|$)")
_NO_LEMMA = {"<unknown>", "@card@", "@ord@", ""}
# TreeTagger's other tags begin as their Penn equivalents do: NP and NNP, VVZ and VBZ, PP and PRP.
_PENN = {"SENT": ".", "(": "-LRB-", ")": "-RRB-"}


def _wacky(fields: list[str], columns: int) -> str | int:
    if fields[0].startswith("<text ") or (columns == 1 and _BOUNDARY.search(fields[0])):
        return BREAK  # each of these tags ends a sentence, so they need not be balanced
    if columns == 3:
        word, tag, lemma = fields
    elif columns == 6:
        word, lemma, tag = fields
    else:
        return IGNORED if columns == 1 and re.fullmatch(r"\s*(<.+>)?", fields[0]) else MALFORMED
    if lemma in _NO_LEMMA:
        lemma = word
    elif "|" in lemma and "|" not in word:  # the tagger could not decide
        lemma = lemma.partition("|")[0]
    return word_key(lemma, _PENN.get(tag, tag)) if tag else MALFORMED


def _tree_tagger(fields: list[str], columns: int) -> str | int:
    """WaCky's columns without its <s> tags."""
    return BREAK if fields == [""] else _wacky(fields, columns)


def _conllu(fields: list[str], columns: int) -> str | int:
    if fields == [""]:
        return BREAK
    if columns == 10 and fields[0].isdigit():
        _, form, lemma, upos, xpos = fields
        return word_key(form if lemma == "_" else lemma, upos if xpos == "_" else xpos)
    # Comments, multiword ranges and empty nodes are not words.
    return IGNORED if re.match(r"#|\d+[-.]\d+$", fields[0]) else MALFORMED


class Layout(NamedTuple):
    read: Callable[[list[str], int], str | int]  # (first fields, columns) -> a key or a constant
    fields: int
    expected: str
    ends_at_full_stop: bool = False


_THREE_OR_SIX = "3 columns (word, tag, lemma) or 6 (word, lemma, tag, index, head, relation)"
WACKY = Layout(_wacky, 3, _THREE_OR_SIX)
TREE_TAGGER = Layout(_tree_tagger, 3, _THREE_OR_SIX, ends_at_full_stop=True)
CONLLU = Layout(_conllu, 5, "CoNLL-U's 10 columns")


class TaggedText:
    def __init__(self, vocabulary: Vocabulary, layout: Layout) -> None:
        read = layout.read
        self._full_stops: set[int] = set()

        def number(line: bytes, columns: int) -> int:
            if line.isascii():
                key = read(line.decode().rstrip(" ").split("\t"), columns)
            else:
                key = read([*map(decode, line.rstrip(b" ").split(b"\t"))], columns)
            if not isinstance(key, str):
                return key
            if layout.ends_at_full_stop and key.endswith("::."):
                self._full_stops.add(vocabulary[key])
            return vocabulary[key]

        self._numbers = LineCache(number, layout.fields)

    def __call__(self, text: bytes) -> Tokens:
        text = clean(text)
        text += b"" if text.endswith(b"\n") else b"\n"
        words = self._numbers(text)
        words, malformed = words[words >= BREAK], np.flatnonzero(words == MALFORMED)
        if self._full_stops:
            ends = np.flatnonzero(np.isin(words, list(self._full_stops)))
            words = np.insert(words, ends + 1, BREAK)
        return Tokens(words, malformed)
