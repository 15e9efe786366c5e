"""Downloading the inputs that a config names, and unpacking each: whole, MSRvid or NLTK's data."""

import hashlib
import html
import logging
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from treekernels.utils.downloads import cache_folder, fetch_unpacked, made_once
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath, atomic, digest, link_or_copy
from treekernels.utils.progress import progress
from treekernels.utils.streams import extract_all, members

log = logging.getLogger(__name__)

Sources = Sequence[Mapping[str, str]]

_VERSION = 1  # of the unpackers' results; a change to any of them needs a new one

# SHA-256 of SemEval 2012's files STS.input and STS.gs for MSRvid.
ORIGINALS = {
    "train": (
        "06e8689cf0eba38a45475021bd50be3d06c543304533eeac526f9b58ce91fc29",
        "00d4118c99db24ec70d84c61aefdd0b7c91a7961ddab0cecdbde3d48d6a750a6",
    ),
    "test": (
        "476d14034a241f71b832e4ae557dd6cdbe265b57c915570a2583f93b4456948d",
        "9c6096c6bcfb0144c8bbddb00900ca9198c88498630cd0c8f08d18365f1d7150",
    ),
}

_QUESTIONS = re.compile(r"(?:^|/)corpora/qc/(train|test)\.txt$")
_SENTENCE_END = re.compile(r"(?<=[a-z0-9][.!?])[\"']?\s+(?=[\"']?[A-Z])")


def unpacked_input(name: str, *, sha256: str, sources: Sources, unpack: str) -> Path:
    """Return the input's folder in the user's cache, downloading and unpacking it if needed."""

    def make(folder: Path) -> None:
        fetch_unpacked(name, folder, _UNPACKERS[unpack], sha256=sha256, sources=sources)
        for file in filter(Path.is_file, folder.rglob("*")):
            file.chmod(file.stat().st_mode & 0o444)  # an edit would reach all its links

    return made_once(_cached(sha256, unpack), make)


def unpack_input(name: str, target: StrPath, *, sha256: str, sources: Sources, unpack: str) -> None:
    """Put the input's files in the folder `target`, as hard links into the cache if possible."""
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
    # A whole archive is quick to extract again, and large to keep twice.
    keep = unpack != "all" and os.access(cache_folder(), os.W_OK)
    if keep or _cached(sha256, unpack).exists():
        cached = unpacked_input(name, sha256=sha256, sources=sources, unpack=unpack)
        with atomic(target) as folder:
            shutil.copytree(cached, folder, copy_function=link_or_copy)
    else:
        fetch_unpacked(name, target, _UNPACKERS[unpack], sha256=sha256, sources=sources)


def _cached(sha256: str, unpack: str) -> Path:
    return cache_folder() / f"input-{digest([sha256, unpack, _VERSION])}"


def _sha256_of_lines(lines: list[bytes]) -> str:
    return hashlib.sha256(b"".join(line + b"\n" for line in lines)).hexdigest()


def unpack_msrvid(archive: Path, folder: Path) -> None:
    """Rebuild SemEval 2012's MSRvid pairs from the STS Benchmark, which contains them all.

    A line of msrvid_train.tsv and msrvid_test.tsv has the score and the two texts.
    """
    log.info("MSRvid is Microsoft Research's data; its terms of use apply to you.")
    files = members(archive, re.compile(r"(^|/)sts-(train|dev|test)\.csv$").search)
    rows = [line.split(b"\t") for _, content in files for line in content.splitlines()]
    for split, originals in ORIGINALS.items():
        pairs = [row for row in rows if row[1:3] == [b"MSRvid", f"2012{split}".encode()]]
        pairs.sort(key=lambda row: int(row[3]))
        texts, scores = [b"\t".join(row[5:7]) for row in pairs], [row[4] for row in pairs]
        if (_sha256_of_lines(texts), _sha256_of_lines(scores)) != originals:
            raise InputError(f"its MSRvid {split} pairs differ from those of SemEval 2012")
        lines = (b"\t".join(row[4:7]) + b"\n" for row in pairs)
        (folder / f"msrvid_{split}.tsv").write_bytes(b"".join(lines))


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
_CORPORA: dict[str, Callable[[str], Iterable[str]]] = {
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
_CORPUS_READERS = {re.compile(rf"(?:^|/)corpora/{part}$"): read for part, read in _CORPORA.items()}


def _corpus_reader(name: str) -> Callable[[str], Iterable[str]] | None:
    return next((read for pattern, read in _CORPUS_READERS.items() if pattern.search(name)), None)


def _is_needed(name: str) -> bool:
    return bool(_QUESTIONS.search(name) or _corpus_reader(name))


def unpack_nltk(archive: Path, folder: Path) -> None:
    """Take UIUC's questions and the open corpus out of the NLTK data collection.

    They become uiuc_train.label, uiuc_test.label and corpus.txt, which has each sentence once.
    """
    sentences: dict[str, None] = {}
    for name, content in progress(members(archive, _is_needed), "Unpacking", unit=" files"):
        if questions := _QUESTIONS.search(name):
            (folder / f"uiuc_{questions[1]}.label").write_bytes(content)
        elif read := _corpus_reader(name):
            text = content.decode("utf-8", errors="replace")
            sentences.update(dict.fromkeys(" ".join(line.split()) for line in read(text)))
    sentences.pop("", None)
    if not sentences or len(list(folder.glob("uiuc_*.label"))) != 2:
        raise InputError("it lacks NLTK's corpora/qc or the corpora of running text")
    with (folder / "corpus.txt").open("w", encoding="utf-8") as corpus:
        corpus.writelines(sentence + "\n" for sentence in sentences)


_UNPACKERS = {"nltk": unpack_nltk, "msrvid": unpack_msrvid, "all": extract_all}
