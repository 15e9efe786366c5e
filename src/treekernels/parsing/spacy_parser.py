"""The spaCy back end."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from treekernels.trees.sentence import ROOT, Word
from treekernels.utils.compression import extract_all
from treekernels.utils.downloads import fetch_unpacked
from treekernels.utils.errors import InputError


class SpacyParser:
    @staticmethod
    def obtain(settings: Mapping[str, Any], folder: Path) -> None:
        fetch_unpacked("spaCy's model", folder, extract_all, **settings["download"])

    def __init__(self, settings: Mapping[str, Any], folder: Path, threads: int) -> None:
        import spacy

        # A package keeps its pipeline a few folders down.
        config = min(folder.rglob("config.cfg"), key=lambda path: len(path.parts), default=None)
        if config is None:
            raise InputError(f"{folder} holds no spaCy pipeline")
        self._nlp = spacy.load(config.parent, exclude=["ner", "senter"])
        meta = self._nlp.meta
        if (wanted := settings.get("language")) and wanted.partition("-")[0] != meta["lang"]:
            raise InputError(
                f"the model {meta['lang']}_{meta['name']} is not for the language {wanted!r}; set "
                "the language, or name a model's folder"
            )
        self.description = (
            f"spaCy {version('spacy')}, {meta['lang']}_{meta['name']} {meta['version']}"
        )

    def parse(self, texts: Sequence[str]) -> list[list[Word]]:
        docs = [self._nlp.make_doc(text) for text in texts]
        for doc in docs:
            for token in doc[1:]:
                token.is_sent_start = False
        return list(map(spacy_words, self._nlp.pipe(docs)))


def spacy_words(span: Any) -> list[Word]:
    """Convert a Doc or a Span, without white space. A word whose head is outside is a root."""
    tokens = [token for token in span if not token.is_space]
    index = {token.i: at for at, token in enumerate(tokens)}

    def word(token: Any) -> Word:
        head = ROOT if token.head.i == token.i else index.get(token.head.i, ROOT)
        lemma, tag = token.lemma_ or token.text, token.tag_ or token.pos_
        return Word(token.text, lemma, tag, head, token.dep_)

    return list(map(word, tokens))
