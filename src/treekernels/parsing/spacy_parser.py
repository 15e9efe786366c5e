"""The spaCy back end."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from treekernels.data.inputs import unpack_input
from treekernels.errors import InputError
from treekernels.trees.sentence import ROOT, Word


class SpacyParser:
    @staticmethod
    def obtain(settings: Mapping[str, Any], folder: Path) -> None:
        unpack_input("spaCy's model", folder, unpack="all", **settings["download"])

    def __init__(self, settings: Mapping[str, Any], folder: Path, threads: int) -> None:
        import spacy

        # A package keeps its pipeline a few folders down.
        config = min(folder.rglob("config.cfg"), key=lambda path: len(path.parts), default=None)
        if config is None:
            raise InputError(f"{folder} holds no spaCy pipeline")
        self._nlp = spacy.load(config.parent, exclude=["ner", "senter"])
        meta = self._nlp.meta
        self.description = (
            f"spaCy {version('spacy')}, {meta['lang']}_{meta['name']} {meta['version']}"
        )

    def parse(self, texts: Sequence[str]) -> list[list[Word]]:
        docs = [self._nlp.make_doc(text) for text in texts]
        for doc in docs:
            for token in doc[1:]:
                token.is_sent_start = False
        return [[_word(token) for token in doc] for doc in self._nlp.pipe(docs)]


def _word(token: Any) -> Word:
    head = ROOT if token.head.i == token.i else token.head.i
    return Word(token.text, token.lemma_ or token.text, token.tag_ or token.pos_, head, token.dep_)
