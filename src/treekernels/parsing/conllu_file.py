"""Parses as CoNLL-U."""

from collections.abc import Iterator, Sequence

import conllu

from treekernels.errors import InputError, located
from treekernels.files import StrPath, numbered_lines, write_text
from treekernels.store import Format
from treekernels.trees.sentence import Sentence, Word, dependents

FORMAT = Format("parses", 1)  # in comments of the first sentence
_COLUMNS = conllu.parser.DEFAULT_FIELDS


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
    """Multiword ranges (2-3) and empty nodes (4.1) are not words."""
    for number, block in _blocks(path):
        with located(path, number):
            try:
                tokens = conllu.parser.parse_token_and_metadata(block)
            except conllu.exceptions.ParseException as error:
                raise InputError(str(error)) from None
            if tokens.metadata.get("format") == FORMAT.header()["format"]:
                version = tokens.metadata.get("version", "")
                header = {
                    **tokens.metadata,
                    "version": int(version) if version.isdecimal() else None,
                }
                FORMAT.check(header, "its header")
            words = [token for token in tokens if isinstance(token["id"], int)]
            if [token["id"] for token in words] != list(range(1, len(words) + 1)):
                raise InputError("the word ids do not count from 1")
            sentence = [_word(token) for token in words]
            dependents(sentence)  # for its checks
        yield sentence


def _word(token: conllu.Token) -> Word:
    if token.get("head") is None or not token.get("deprel"):
        raise InputError(f"word {token['id']} has no head or no relation")
    lemma = token["form"] if token["lemma"] == "_" else token["lemma"]
    tag = token["xpos"] or token["upos"]
    return Word(token["form"], lemma, tag, token["head"] - 1, token["deprel"])


def _blocks(path: StrPath) -> Iterator[tuple[int, str]]:
    """Each run of lines without a blank one, and the number of its first."""
    first = 0
    lines: list[str] = []
    for number, line in numbered_lines(path):
        if number != first + len(lines) or not lines:
            if lines:
                yield first, "\n".join(lines)
            first, lines = number, []
        lines.append(line)
    if lines:
        yield first, "\n".join(lines)
