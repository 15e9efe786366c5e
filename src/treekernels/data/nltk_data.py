"""Taking UIUC's questions and the open corpus out of the NLTK data collection."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from treekernels.utils.errors import InputError
from treekernels.utils.progress import progress
from treekernels.utils.streams import members

_QUESTIONS = re.compile(r"(?:^|/)corpora/qc/(train|test)\.txt$")
_SENTENCE_END = re.compile(r"(?<=[a-z0-9][.!?])[\"']?\s+(?=[\"']?[A-Z])")


def _lines(text: str) -> list[str]:
    """Split prose into sentences, none of which runs over a line break."""
    return [sentence for line in text.splitlines() for sentence in _SENTENCE_END.split(line)]


def _wrapped(text: str) -> list[str]:
    """Split prose into sentences, where lines are wrapped and blank lines part paragraphs."""
    paragraphs = re.split(r"\n\s*\n", html.unescape(text))
    return [sentence for paragraph in paragraphs for sentence in _SENTENCE_END.split(paragraph)]


def _framenet(text: str) -> list[str]:
    return [html.unescape(sentence) for sentence in re.findall(r"<text>([^<]*)</text>", text)]


def _wordnet(text: str) -> Iterator[str]:
    """Yield each synset's words with its definition, and then each of its examples."""
    for line in text.splitlines():
        entry, bar, gloss = line.partition(" | ")
        if bar:
            fields = entry.split()
            words = " , ".join(fields[4 : 4 + 2 * int(fields[3], 16) : 2])
            definition, *examples = gloss.split('; "')
            yield re.sub(r"\(\w+\)", "", words).replace("_", " ") + " : " + definition
            yield from (example.strip('" ') for example in examples)


def _brown(text: str) -> list[str]:
    """Strip the tags from lines of word/tag."""
    return [re.sub(r"/[^/\s]+(?=\s|$)", "", line) for line in text.splitlines()]


_VERSE = "bible|blake|milton|shakespeare|whitman"
_PARTS: dict[str, Callable[[str], Iterable[str]]] = {
    r"framenet_v17/(lu|fulltext)/.*\.xml": _framenet,
    r"wordnet/data\.\w+": _wordnet,
    r"reuters/(training|test)/\d+": _wrapped,
    r"movie_reviews/(pos|neg)/.*\.txt": _lines,
    rf"gutenberg/(?!{_VERSE}).*\.txt": _wrapped,
    r"brown/c[a-r]\d\d": _brown,
    r"abc/.*\.txt": _lines,
    r"state_union/.*\.txt": _lines,
    r"europarl_raw/english/.*\.en": _lines,
}
_READERS = {re.compile(rf"(?:^|/)corpora/{part}$"): read for part, read in _PARTS.items()}


def _reader(name: str) -> Callable[[str], Iterable[str]] | None:
    return next((read for pattern, read in _READERS.items() if pattern.search(name)), None)


def _wanted(name: str) -> bool:
    return bool(_QUESTIONS.search(name) or _reader(name))


def unpack(archive: Path, folder: Path) -> None:
    """Write uiuc_train.label, uiuc_test.label and corpus.txt, with each sentence once."""
    sentences: dict[str, None] = {}
    for name, content in progress(members(archive, _wanted), "Unpacking", unit=" files"):
        if questions := _QUESTIONS.search(name):
            (folder / f"uiuc_{questions[1]}.label").write_bytes(content)
        elif read := _reader(name):
            text = content.decode("utf-8", errors="replace")
            sentences.update(dict.fromkeys(" ".join(line.split()) for line in read(text)))
    sentences.pop("", None)
    if not sentences or len(list(folder.glob("uiuc_*.label"))) != 2:
        raise InputError("it lacks NLTK's corpora/qc or the corpora of running text")
    with (folder / "corpus.txt").open("w", encoding="utf-8") as corpus:
        corpus.writelines(sentence + "\n" for sentence in sentences)
