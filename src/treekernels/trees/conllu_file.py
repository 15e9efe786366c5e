"""Parses as CoNLL-U."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import conllu

from treekernels.trees.sentence import Sentence, Word, dependents
from treekernels.utils.decoding import numbered_lines
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath, write_text
from treekernels.utils.store import Format

FORMAT = Format("parses", 1)  # in comments of the first sentence
_COLUMNS = conllu.parser.DEFAULT_FIELDS
_NOT_A_WORD = re.compile(r"[0-9]+[-.][0-9]+")  # a multiword range or an empty node
_HEAD = re.compile(r"[0-9]{1,9}")
_UNSET = ("_", "")


def write_conllu(path: StrPath, texts: Sequence[str], sentences: Sequence[Sentence]) -> None:
    blocks = []
    for number, (text, sentence) in enumerate(zip(texts, sentences, strict=True), 1):
        header = FORMAT.header() if number == 1 else {}
        tokens = conllu.TokenList(metadata=conllu.Metadata(header, sent_id=str(number), text=text))
        for index, (form, lemma, tag, head, relation) in enumerate(sentence, 1):
            values = index, form, lemma, None, tag, None, head + 1, relation, None, None
            tokens.append(conllu.Token(zip(_COLUMNS, values, strict=True)))
        blocks.append(tokens.serialize())
    write_text(path, "".join(blocks))


def read_conllu(path: StrPath) -> list[Sentence]:
    return list(stream_conllu(path))


def stream_conllu(path: StrPath) -> Iterator[Sentence]:
    return (sentence for _, _, sentence in commented_sentences(path, numbered_lines(path)))


def commented_sentences(
    source: StrPath, lines: Iterable[tuple[int, str]]
) -> Iterator[tuple[int, dict[str, str], Sentence]]:
    """Yield each sentence's first line, comments and words. `lines` leaves out the blank ones."""
    for number, block in _blocks(lines):
        with located(source, number):
            comments: dict[str, str] = {}
            for line in block:
                if line[0] == "#":
                    comments |= {k: v or "" for k, v in conllu.parser.parse_comment_line(line)}
            # The library takes several times as long, to parse columns that we do not use.
            rows = [_fields(line) for line in block if line[0] != "#"]
            if comments.get("format") == FORMAT.header()["format"]:
                name, version = comments.pop("format"), comments.pop("version", "")
                header = {"format": name, "version": int(version) if version.isdecimal() else None}
                FORMAT.check(header, "its header")
            if not rows and "text" not in comments:  # a comment on the whole file
                continue
            sentence = _sentence(rows)
        yield number, comments, sentence


def _fields(line: str) -> list[str]:
    return re.split(r"\t| {2,}", line) if "  " in line else line.split("\t")


def conllu_sentence(tokens: conllu.TokenList) -> Sentence:
    words = (token for token in tokens if not isinstance(token["id"], tuple))
    return _sentence([["" if w.get(c) is None else str(w[c]) for c in _COLUMNS] for w in words])


def _sentence(rows: list[list[str]]) -> Sentence:
    sentence: Sentence = []
    for row in rows:
        if len(row) == 1:
            raise InputError(f"expected columns that are separated by tabs, got {row[0][:60]!r}")
        if row[0] != str(len(sentence) + 1):
            if _NOT_A_WORD.fullmatch(row[0]):
                continue
            raise InputError("the word ids do not count from 1")
        if len(row) < 8 or not _HEAD.fullmatch(row[6]) or not row[7]:
            raise InputError(f"word {row[0]} has no head or no relation")
        _, form, lemma, upos, xpos, _, head, relation = row[:8]
        tag = (upos or "_") if xpos in _UNSET else xpos
        sentence.append(
            Word(form, form if lemma in _UNSET else lemma, tag, int(head) - 1, relation)
        )
    dependents(sentence)  # for its checks
    return sentence


def _blocks(numbered: Iterable[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    """Yield each run of consecutive lines, after the number of its first."""
    for _, run in groupby(enumerate(numbered), lambda item: item[1][0] - item[0]):
        lines = [line for _, line in run]
        yield lines[0][0], [line.strip() for _, line in lines]
