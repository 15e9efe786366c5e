"""Parses as CoNLL-U."""

from collections.abc import Iterable, Iterator, Sequence

import conllu

from treekernels.trees.sentence import Sentence, Word, dependents
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath, write_text
from treekernels.utils.store import Format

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
    return (sentence for _, _, sentence in commented_sentences(path(path)))


def commented_sentences(
    source: StrPath, lines: Iterable[tuple[int, str]]
) -> Iterator[tuple[int, dict[str, str], Sentence]]:
    """Each sentence's first line, comments and words. `lines` leaves out the blank ones."""
    for number, block in _blocks(lines):
        with located(source, number):
            try:
                tokens = conllu.parser.parse_token_and_metadata(block)
            except (conllu.exceptions.ParseException, ValueError) as error:
                raise InputError(str(error)) from None
            comments = {key: value or "" for key, value in tokens.metadata.items()}
            if comments.get("format") == FORMAT.header()["format"]:
                name, version = comments.pop("format"), comments.pop("version", "")
                header = {"format": name, "version": int(version) if version.isdecimal() else None}
                FORMAT.check(header, "its header")
            if not tokens and "text" not in comments:  # a comment on the whole file
                continue
            sentence = conllu_sentence(tokens)
        yield number, comments, sentence


def conllu_sentence(tokens: conllu.TokenList) -> Sentence:
    """Multiword ranges (2-3) and empty nodes (4.1) are not words."""
    words = [token for token in tokens if not isinstance(token["id"], tuple)]
    if [token["id"] for token in words] != list(range(1, len(words) + 1)):
        raise InputError("the word ids do not count from 1")
    sentence = [_word(token) for token in words]
    dependents(sentence)  # for its checks
    return sentence


def _word(token: conllu.Token) -> Word:
    if token.get("head") is None or not token.get("deprel"):
        raise InputError(f"word {token['id']} has no head or no relation")
    lemma = token["form"] if token["lemma"] in ("_", "") else token["lemma"]
    tag = token["xpos"] or token["upos"] or "_"
    return Word(token["form"], lemma, tag, token["head"] - 1, token["deprel"])


def _blocks(numbered: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Each run of lines without a blank one, and the number of its first."""
    first = 0
    lines: list[str] = []
    for number, line in numbered:
        if number != first + len(lines) or not lines:
            if lines:
                yield first, "\n".join(lines)
            first, lines = number, []
        lines.append(line)
    if lines:
        yield first, "\n".join(lines)
