"""Telling the format of a corpus file from its first bytes."""

import codecs
import re

from treekernels.space.tagged_text import CONLLU, TREE_TAGGER, WACKY, Layout
from treekernels.space.vocabulary import clean
from treekernels.utils.errors import InputError


def find_layout(head: bytes) -> Layout | None:
    """None for plain text."""
    utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if utf16 or len(re.findall(rb"[\0-\x08]", head)) > 10 + len(head) // 100:
        raise InputError("binary or UTF-16; a corpus is text in UTF-8 or Latin-1")
    lines = clean(head).removeprefix(codecs.BOM_UTF8).splitlines()
    content = [line.strip() for line in lines if not re.match(rb"\s*($|#|<[^\t]*$)", line)]
    marked = any(re.fullmatch(rb"\s*<s( [^<>]*)?>\s*", line) for line in lines)
    # A sentence after a tab, as in a table of texts, makes no token line.
    rows = [line.split(b"\t") for line in content if b"\t" in line and line.count(b" ") <= 2]
    if 2 * len(rows) <= len(content):
        _check_plain(content, marked)
        return None
    if 2 * sum(len(row) == 10 for row in rows) > len(rows):
        return CONLLU
    _check_order(rows)
    return WACKY if marked else TREE_TAGGER


def _check_plain(lines: list[bytes], marked: bool) -> None:
    fields = [line.split() for line in lines]
    wacky = sum(len(row) in (3, 6) for row in fields) if marked else 0
    conllu = sum(len(row) == 10 and row[0].isdigit() and b"_" in row for row in fields)
    if 2 * max(wacky, conllu) > len(lines):
        raise InputError("it looks tagged, but has spaces between its columns in place of tabs")


def _check_order(rows: list[list[bytes]]) -> None:
    """A lemma is often the word itself, and a tag hardly ever."""
    as_lemma = as_tag = 0
    for row in rows:
        if len(row) in (3, 6) and row[0].islower():
            lemma, tag = (row[2], row[1]) if len(row) == 3 else (row[1], row[2])
            as_lemma += lemma == row[0]
            as_tag += tag == row[0]
    if as_tag > as_lemma:
        raise InputError(f"its tags and lemmas seem swapped; expected {WACKY.expected}")
