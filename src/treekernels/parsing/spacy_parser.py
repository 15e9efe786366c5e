"""Parsing with spaCy, and the pipelines whose checksums we pin."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from treekernels.trees.sentence import ROOT, Sentence, Tagged, Word, are_penn, to_sentence
from treekernels.utils.downloads import fetch_unpacked
from treekernels.utils.environment import cache_folder
from treekernels.utils.errors import InputError, SetupError
from treekernels.utils.files import digest
from treekernels.utils.streams import extract_all
from treekernels.utils.threads import in_order, usable_threads

CHUNK = 32  # texts that a thread takes at a time. A parse does not depend on the others
MOST_THREADS = 4  # only the networks release the GIL
_STANDARD = {"tok2vec", "tagger", "parser", "attribute_ruler", "lemmatizer", "ner", "senter"}


class Pipeline(NamedTuple):
    """A spaCy model that is known to run no code of its own, wherever its files come from."""

    name: str
    archive: str  # the checksum of conda-forge's package, by which a config names it
    files: str  # the checksum of the pipeline's files' checksums


PINNED_PIPELINES = (
    Pipeline(
        "en_core_web_md 3.8.0",
        "7f17980c348cfb26040533a7f94aa228740375c5645256b1861a52a546f14a6c",
        "f4ad70a4521a97de4fd7b9932915c628fe1ef987695ee515701ce55d27eba7fa",
    ),
    Pipeline(
        "en_core_web_sm 3.8.0",
        "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121",
        "f48e8e5508437622161cfe18df154615cc781874be929c9f8949ff7973983a44",
    ),
)


def pinned_pipeline(checksums: Mapping[str, str]) -> Pipeline | None:
    """Find the pinned pipeline that has exactly these files, given as checksums by path."""
    found = hashlib.sha256(json.dumps(checksums, sort_keys=True).encode()).hexdigest()
    return next((pin for pin in PINNED_PIPELINES if pin.files == found), None)


def pinned_description(settings: Mapping[str, Any]) -> str | None:
    """Describe a pinned download without the seconds that loading it takes. None for any other."""
    archive = None if settings["folder"] else settings["download"]["sha256"]
    return next((_described(pin.name) for pin in PINNED_PIPELINES if pin.archive == archive), None)


def _described(pipeline: str) -> str:
    return f"spaCy {version('spacy')}, {pipeline}"


class SpacyParser:
    """A loaded spaCy pipeline, which parses each text as one sentence."""

    device = "cpu"

    @staticmethod
    def obtain(settings: Mapping[str, Any]) -> Path:
        """Return the model's folder in the cache, downloading the model if it is not there."""
        folder = cache_folder() / f"spacy-{digest(settings['download']['sha256'])}"
        if not folder.exists():
            _unpack(settings["download"], folder)
        return folder

    def __init__(self, settings: Mapping[str, Any], folder: Path, threads: int) -> None:
        try:
            self._nlp = _load(folder)
        except InputError:
            if settings["folder"]:
                raise
            _unpack(settings["download"], folder)  # our copy is damaged
            self._nlp = _load(folder)
        meta, self.folder = self._nlp.meta, self._nlp.path
        if (wanted := settings.get("language")) and wanted.lower().split("-")[0] != meta["lang"]:
            raise SetupError(
                f"the model {meta['lang']}_{meta['name']} is not for the language {wanted!r}; set "
                "the language (--language), or name a parser for it (--parser stanza, or "
                "--parser-folder)"
            )
        self.description = _described(f"{meta['lang']}_{meta['name']} {meta['version']}")
        self._penn = are_penn(self._nlp.pipe_labels.get("tagger", ()))
        self._threads = min(threads, MOST_THREADS) if _is_standard(self._nlp.config) else 1

    def parse(self, texts: Sequence[str]) -> list[Sentence]:
        docs = [self._nlp.make_doc(text) for text in texts]
        for doc in docs:
            for token in doc[1:]:
                token.is_sent_start = False
        chunks = [docs[at : at + CHUNK] for at in range(0, len(docs), CHUNK)]
        threads = min(self._threads, usable_threads(-1)) if len(chunks) > 1 else 1
        parsed = in_order(lambda chunk: list(self._nlp.pipe(chunk)), chunks, threads)
        return [to_sentence(spacy_words(doc), self._penn) for chunk in parsed for doc in chunk]


def _unpack(download: Mapping[str, Any], folder: Path) -> None:
    fetch_unpacked("spaCy's model", folder, extract_all, **download)


def _load(folder: Path) -> Any:
    import spacy

    # A package keeps its pipeline a few folders down.
    file = min(folder.rglob("config.cfg"), key=lambda path: len(path.parts), default=None)
    if file is None:
        raise InputError(f"{folder} holds no spaCy pipeline; name one that does, or none")
    try:
        unused = ["ner", "senter"]
        if _is_standard(spacy.util.load_config(file)):
            unused.append("strings")  # the list of all words, which is slow to read
        return spacy.load(file.parent, exclude=unused)
    except Exception as error:  # each of its file formats has its own
        raise InputError(
            f"the model in {folder} cannot be loaded ({str(error)[:200]}); install it again"
        ) from None


def _is_standard(config: Mapping[str, Any]) -> bool:
    """Whether a pipeline has only spaCy's usual parts, which need no word list and no lock."""
    factories = {each.get("factory") for each in config["components"].values()}
    tokenizer = config["nlp"]["tokenizer"].get("@tokenizers")
    return factories <= _STANDARD and tokenizer == "spacy.Tokenizer.v1"


def spacy_sentences(span: Any) -> list[Tagged]:
    """Convert each sentence of a Doc, or of a Span as far as it is inside."""
    starts = [at for at, token in enumerate(span) if at and token.is_sent_start]
    return [spacy_words(span[start:end]) for start, end in pairwise([0, *starts, len(span)])]


def spacy_words(span: Any) -> Tagged:
    """Convert a Doc or a Span, without white space. A word whose head is outside is a root."""
    tokens = [token for token in span if not token.is_space]
    index = {token.i: at for at, token in enumerate(tokens)}

    def word(token: Any) -> Word:
        head = ROOT if token.head.i == token.i else index.get(token.head.i, ROOT)
        lemma, tag = token.lemma_ or token.text, token.tag_ or token.pos_
        return Word(token.text, lemma, tag, head, token.dep_)

    return Tagged(list(map(word, tokens)), [token.pos_ for token in tokens])
