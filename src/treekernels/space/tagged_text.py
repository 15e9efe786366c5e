"""Tagged text with a token on each line, WaCky or CoNLL-U, as `lemma::p` keys."""

import codecs
import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from treekernels.space.line_cache import LineCache
from treekernels.space.vocabulary import BREAK, Vocabulary, clean, decode
from treekernels.trees.labels import word_key
from treekernels.trees.standard import are_penn, penn_tag
from treekernels.utils.decoding import wide_encoding
from treekernels.utils.errors import InputError

IGNORED, MALFORMED = -2, -3

_BOUNDARY = re.compile(r"</?(s|text)(\s|/?>|$)")
_GLOBAL_COLUMNS = re.compile(rb"#\s*global\.columns\s*=(.*)")
_TEN_COLUMNS = b"ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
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
    """Read a line of WaCky's columns, in a file without <s> tags."""
    return BREAK if fields == [""] else _wacky(fields, columns)


def _conllu(fields: list[str], columns: int, penn: bool) -> str | int:
    if fields == [""]:
        return BREAK
    if columns == 10 and fields[0].isdigit():
        _, form, lemma, upos, xpos = fields
        tag = penn_tag(upos if xpos == "_" else xpos, upos, penn)
        return word_key(form if lemma == "_" else lemma, tag)
    # Comments, multiword ranges and empty nodes are not words.
    return IGNORED if re.match(r"#|\d+[-.]\d+$", fields[0]) else MALFORMED


class TokenColumns(NamedTuple):
    read: Callable[[list[str], int], str | int]  # (first fields, columns) -> a key or a constant
    fields: int
    expected: str
    ends_at_full_stop: bool = False


_THREE_OR_SIX = "3 columns (word, tag, lemma) or 6 (word, lemma, tag, index, head, relation)"
WACKY = TokenColumns(_wacky, 3, _THREE_OR_SIX)
TREE_TAGGER = TokenColumns(_tree_tagger, 3, _THREE_OR_SIX, ends_at_full_stop=True)
CONLLU = tuple(  # by whether its own tags are Penn's
    TokenColumns(partial(_conllu, penn=penn), 5, "CoNLL-U's 10 columns") for penn in (False, True)
)


@lru_cache(1)  # all chunks of a file have its head
def find_layout(head: bytes) -> TokenColumns | None:
    """Recognise a corpus file's columns from its first bytes; None means plain text."""
    if wide_encoding(head) or len(re.findall(rb"[\0-\x08]", head)) > 10 + len(head) // 100:
        raise InputError("binary or UTF-16; a corpus is text in UTF-8 or Latin-1")
    lines = clean(head).removeprefix(codecs.BOM_UTF8).splitlines()
    declared = _GLOBAL_COLUMNS.match(lines[0] if lines else b"")
    if declared and declared[1].split() != _TEN_COLUMNS.split():
        raise InputError(f"it is CoNLL-U Plus; a corpus needs just {_TEN_COLUMNS.decode()}")
    content = [line.strip() for line in lines if not re.match(rb"\s*($|#|<[^\t]*$)", line)]
    marked = any(re.fullmatch(rb"\s*<s( [^<>]*)?>\s*", line) for line in lines)
    # A sentence after a tab, as in a table of texts, makes no token line.
    rows = [line.split(b"\t") for line in content if b"\t" in line and line.count(b" ") <= 2]
    if 2 * len(rows) <= len(content):
        _check_plain(content, marked)
        return None
    if 2 * sum(len(row) == 10 for row in rows) > len(rows):
        own = [decode(row[4]) for row in rows if len(row) == 10 and row[4] != b"_"]
        return CONLLU[are_penn(own)]
    _check_order(rows)
    return WACKY if marked else TREE_TAGGER


def _check_plain(lines: list[bytes], marked: bool) -> None:
    fields = [line.split() for line in lines]
    wacky = sum(len(row) in (3, 6) for row in fields) if marked else 0
    conllu = sum(len(row) == 10 and row[0].isdigit() and b"_" in row for row in fields)
    if 2 * max(wacky, conllu) > len(lines):
        raise InputError("it looks tagged, but has spaces between its columns in place of tabs")


def _check_order(rows: list[list[bytes]]) -> None:
    """Refuse swapped columns: a lemma is often the word itself, and a tag hardly ever."""
    as_lemma = as_tag = 0
    for row in rows:
        if len(row) in (3, 6) and row[0].islower():
            lemma, tag = (row[2], row[1]) if len(row) == 3 else (row[1], row[2])
            as_lemma += lemma == row[0]
            as_tag += tag == row[0]
    if as_tag > as_lemma:
        raise InputError(f"its tags and lemmas seem swapped; expected {WACKY.expected}")


class TaggedText:
    def __init__(self, vocabulary: Vocabulary, layout: TokenColumns) -> None:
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

    def __call__(self, text: bytes) -> tuple[np.ndarray, np.ndarray]:
        """The words' numbers, and the lines (from 0) that were left out as malformed."""
        text = clean(text)
        text += b"" if text.endswith(b"\n") else b"\n"
        words = self._numbers(text)
        words, malformed = words[words >= BREAK], np.flatnonzero(words == MALFORMED)
        if self._full_stops:
            ends = np.flatnonzero(np.isin(words, list(self._full_stops)))
            words = np.insert(words, ends + 1, BREAK)
        return words, malformed
