"""Parses as CoNLL-U, and in the other layouts of CoNLL.

CoNLL-U Plus names its columns in its first comment. CoNLL-X's lie as CoNLL-U's do. CoreNLP's and
CoNLL-2009's are told by their number, and by where the heads are.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice

import conllu

from treekernels.trees.sentence import (
    ROOT,
    Sentence,
    Tagged,
    Word,
    are_penn,
    are_ud,
    dependents,
    joined,
    normalise,
    sentences_in,
    single_rooted,
)
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath, write_text
from treekernels.utils.store import Format
from treekernels.utils.streams import numbered_lines

FORMAT = Format("parses", 2, older=(1,))  # in comments of the first sentence
NEW_TEXT = "newdoc"  # the comment at a document's first sentence
TAG_SAMPLE = 1000  # the first sentences, which say whose a file's tags and relations are
_COLUMNS = conllu.parser.DEFAULT_FIELDS
_NEEDED = "id", "form", "head", "deprel"
_NOT_A_WORD = re.compile(r"[0-9]+[-.][0-9]+")  # a multiword range or an empty node
_NUMBER = re.compile(r"[0-9]{1,9}")
_UNSET = ("_", "")
_PUNCTUATION = re.compile(r"[,.:]|``|''|-[LR][RSC]B-|HYPH|NFP|PUNCT")  # tags
_LAYOUTS = (
    "CoNLL-U, CoNLL-X, CoNLL-2009 and CoreNLP's seven columns are read. Name any others in a first "
    "line such as `# global.columns = ID FORM XPOS HEAD DEPREL`"
)

Commented = tuple[int, dict[str, str], Sentence | str]  # a line number, comments, and the words


def write_conllu(path: StrPath, texts: Sequence[str], parses: Sequence[Sentence]) -> None:
    """Write each text as a document. The text of one of several sentences is just its words."""
    blocks: list[str] = []
    for number, (text, parse) in enumerate(zip(texts, parses, strict=True), 1):
        for start, sentence in sentences_in(parse):
            own = text.split() if len(sentence) == len(parse) else [word.form for word in sentence]
            comments = conllu.Metadata({} if blocks else FORMAT.header())
            comments |= {} if start else {f"{NEW_TEXT} id": str(number)}
            comments |= {"sent_id": str(len(blocks) + 1), "text": " ".join(own)}
            blocks.append(conllu.TokenList(_tokens(sentence), comments).serialize())
    write_text(path, "".join(blocks))


def _tokens(sentence: Sentence) -> list[conllu.Token]:
    rows = (
        (index, form, lemma, upos or None, tag, None, head + 1, relation, None, None)
        for index, (form, lemma, tag, head, relation, upos) in enumerate(sentence, 1)
    )
    return [conllu.Token(zip(_COLUMNS, row, strict=True)) for row in rows]


def stream_conllu(path: StrPath) -> Iterator[Sentence]:
    """Yield each text's parse, as `write_conllu` wrote it; or any other file's sentences."""
    sentences = commented_sentences(path, numbered_lines(path))
    is_ours = [line for _, line in islice(numbered_lines(path), 2)] == [
        f"# {key} = {value}" for key, value in FORMAT.header().items()
    ]
    for number, _, parse in as_documents(sentences) if is_ours else sentences:
        if isinstance(parse, str):
            raise InputError(f"{path}, line {number}: {parse}")
        yield parse


def as_documents(sentences: Iterable[Commented]) -> Iterator[Commented]:
    """Join the sentences from each `# newdoc` to the next. They have the first one's comments."""
    own: list[Commented] = []
    for sentence in sentences:
        if own and any(key.split()[0] == NEW_TEXT for key in sentence[1]):
            yield _document(own)
            own = []
        own.append(sentence)
    if own:
        yield _document(own)


def _document(sentences: list[Commented]) -> Commented:
    numbers, comments, parses = zip(*sentences, strict=True)
    if faulty := next((each for each in sentences if isinstance(each[2], str)), None):
        return faulty[0], comments[0], faulty[2]
    texts = [own.get("text") for own in comments]
    first = {key: value for key, value in comments[0].items() if key != "text"}
    return numbers[0], first | ({"text": " ".join(texts)} if all(texts) else {}), joined(parses)


def commented_sentences(source: StrPath, lines: Iterable[tuple[int, str]]) -> Iterator[Commented]:
    """Yield each sentence's line number, comments, and words or else what is wrong with them."""
    parses = _parses(source, lines)
    first = list(islice(parses, TAG_SAMPLE))
    sound = [parse for *_, parse in first if not isinstance(parse, str)]
    tags = (pair for parse in sound for pair in zip(*parse, strict=True))
    penn = are_penn([word.tag for word, universal in tags if word.tag != universal])
    ud = are_ud([word.relation for parse in sound for word in parse.words])
    for number, comments, parse in chain(first, parses):
        yield number, comments, parse if isinstance(parse, str) else normalise(parse, penn, ud)


def _parses(
    source: StrPath, lines: Iterable[tuple[int, str]]
) -> Iterator[tuple[int, dict[str, str], Tagged | str]]:
    columns: list[str] = []
    for number, block in _blocks(lines):
        with located(source, number):
            comments: dict[str, str] = {}
            for line in block:
                if line[0] == "#":
                    comments |= {k: v or "" for k, v in conllu.parser.parse_comment_line(line)}
            if comments.get("format") == FORMAT.header()["format"]:
                name, version = comments.pop("format"), comments.pop("version", "")
                known = int(version) if _NUMBER.fullmatch(version) else None
                FORMAT.check({"format": name, "version": known}, "its header")
            if "global.columns" in comments:
                columns = _declared(comments.pop("global.columns"))
        words = [line for line in block if line[0] != "#"]
        if words or "text" in comments:  # or it is a comment on the whole file
            try:  # the library takes several times as long, to parse columns that we do not use
                yield number, comments, _parse(_as_conllu([_fields(x, columns) for x in words]))
            except InputError as error:
                yield number, comments, str(error)


def _declared(names: str) -> list[str]:
    """Read the column names of CoNLL-U Plus, and refuse a file that lacks a needed one."""
    columns = names.lower().split()
    if any(columns.count(name) != 1 for name in _NEEDED):
        raise InputError(
            f"a parse needs the columns ID, FORM, HEAD and DEPREL once each, but global.columns is "
            f"{names[:100]!r}; add them, or give the texts as a table to have them parsed"
        )
    return columns


def _fields(line: str, columns: Sequence[str]) -> list[str]:
    """Split a line into CoNLL-U's columns. Runs of spaces stand for tabs, if any tab is lacking."""
    fields = line.split("\t")
    if "  " in line and len(fields) != len(columns or _COLUMNS):
        fields = re.split(r"\t| {2,}", line)
    if not columns or len(fields) == 1:
        return fields
    if len(fields) != len(columns):
        raise InputError(
            f"global.columns names {len(columns)} columns, but {line[:60]!r} has {len(fields)}"
        )
    named = dict(zip(columns, fields, strict=True))
    return [named.get(column, "_") for column in _COLUMNS]


def _as_conllu(rows: list[list[str]]) -> list[list[str]]:
    """Put a sentence of CoreNLP or of CoNLL-2009 into CoNLL-U's columns; leave any other as it is.

    Both have one tag, which may be Penn's or a universal one.
    """
    if not rows or any(len(row) < 7 or _NUMBER.fullmatch(row[6]) for row in rows):
        return rows
    if all(len(row) >= 12 for row in rows):  # each gold column is followed by a predicted one
        best = [[row[at + (row[at] in _UNSET)] for at in (2, 4, 8, 10)] for row in rows]
        rows = [[*row[:2], *own[:2], "_", *own[2:]] for row, own in zip(rows, best, strict=True)]
    elif any(len(row) != 7 for row in rows):
        return rows
    root, converted = next((row[0] for row in rows if row[5] == "0"), "_"), []
    for number, form, lemma, tag, _, head, relation in rows:
        if head == "_" and _PUNCTUATION.fullmatch(tag):  # which older CoreNLPs leave out
            head, relation = root, "punct"
        relation = {"ROOT": "root", "P": "punct"}.get(relation, relation)
        converted.append([number, form, lemma, tag, tag, "_", head, relation])
    return converted


def conllu_sentence(tokens: conllu.TokenList) -> Sentence:
    """Convert a sentence of the `conllu` package. A tag with a Penn name is taken as Penn's."""
    words = (token for token in tokens if not isinstance(token.get("id"), tuple))
    rows = [["" if word.get(c) is None else str(word[c]) for c in _COLUMNS] for word in words]
    parse = _parse(rows)
    return normalise(parse, penn=True, ud=are_ud([word.relation for word in parse.words]))


def _parse(rows: list[list[str]]) -> Tagged:
    words: Sentence = []
    universal = []
    for row in rows:
        if len(row) == 1:
            raise InputError(f"expected columns that are separated by tabs, got {row[0][:60]!r}")
        if row[0] != str(len(words) + 1):
            if _NOT_A_WORD.fullmatch(row[0]):
                continue
            raise InputError(
                f"the word ids do not count from 1, as {row[0][:20]!r} shows; {_LAYOUTS}"
            )
        if len(row) < 8 or not _NUMBER.fullmatch(row[6]) or not row[7]:
            raise InputError(f"word {row[0]} has no head or no relation; {_LAYOUTS}")
        _, form, lemma, upos, xpos, _, head, relation = row[:8]
        if not form.strip():
            raise InputError(f"word {row[0]} has no form")
        tag = (upos or "_") if xpos in _UNSET else xpos
        words.append(Word(form, form if lemma in _UNSET else lemma, tag, int(head) - 1, relation))
        universal.append(upos)
    if not words:
        raise InputError("the sentence has comments but no words")
    if sum(word.head == ROOT for word in words) > 1:
        words = single_rooted(words)
    dependents(words)  # for its checks
    return Tagged(words, universal)


def _blocks(numbered: Iterable[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    """Yield each run of consecutive lines, after the number of its first."""
    for _, run in groupby(enumerate(numbered), lambda item: item[1][0] - item[0]):
        lines = [line for _, line in run]
        yield lines[0][0], [line.strip() for _, line in lines]
