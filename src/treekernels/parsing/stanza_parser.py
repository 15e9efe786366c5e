"""The Stanza back end."""

import logging
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from treekernels.parsing.stanza_models import Origin, models_of, obtain
from treekernels.trees.sentence import ROOT, Sentence, Tagged, Word, are_penn, to_sentence
from treekernels.utils.downloads import cache_folder
from treekernels.utils.errors import InputError, SetupError
from treekernels.utils.files import digest

log = logging.getLogger(__name__)

_WITHOUT = {
    "pos": "all words have one tag",
    "lemma": "a word is its own lemma",
    "depparse": "the trees are flat",
}


class StanzaParser:
    @staticmethod
    def obtain(settings: Mapping[str, Any]) -> Path:
        from stanza.resources import common

        release, site = common.DEFAULT_RESOURCES_VERSION, common.DEFAULT_RESOURCES_URL
        site = common.STANFORDNLP_RESOURCES_URL if site in ("stanford", "stanfordnlp") else site
        origin = Origin(release, f"{site}/resources_{release}.json", common.DEFAULT_MODEL_URL)
        # The second is where the first release put a language's models.
        others = Path(common.DEFAULT_MODEL_DIR), cache_folder() / f"stanza-{digest(settings)}"
        return obtain(settings["language"], cache_folder() / f"stanza-{release}", others, origin)

    def __init__(self, settings: Mapping[str, Any], folder: Path, threads: int) -> None:
        import stanza
        import torch

        language, packages, _ = models_of(folder, settings["language"])
        torch.set_num_threads(threads)
        try:
            self._nlp = stanza.Pipeline(  # on a GPU, if PyTorch sees one
                language,
                dir=str(folder),
                package=None,
                processors={"lemma": "identity"} | packages,  # the parser insists on lemmas
                tokenize_no_ssplit=True,
                download_method=None,  # or it goes to the network even with every model at hand
                logging_level="CRITICAL",
            )
        except torch.cuda.OutOfMemoryError:
            raise _gpu_is_full() from None
        except Exception as error:  # PyTorch, pickle and Stanza each have their own
            raise InputError(
                f"the models in {folder} cannot be loaded ({str(error)[:200]}); fetch them again "
                f"with stanza.download({language!r}, {str(folder)!r})"
            ) from None
        self.device = str(self._nlp.device)
        self.description = f"Stanza {version('stanza')}, language {settings['language']}"
        if lacking := [name for name in _WITHOUT if name not in packages]:
            self.description += f", without {', '.join(lacking)}"
            log.warning("%s: %s", self.description, "; ".join(map(_WITHOUT.__getitem__, lacking)))
        # Tags that Stanza puts together from parts cannot be listed.
        tagger = self._nlp.processors.get("pos")
        listed = tagger and not tagger.is_composite_xpos()
        self._penn = are_penn(tagger.get_known_xpos()) if listed else language == "en"

    def parse(self, texts: Sequence[str]) -> list[Sentence]:
        import torch

        try:
            documents = self._nlp.bulk_process(list(texts))
        except RuntimeError as error:  # Stanza's parser puts its own around PyTorch's
            if isinstance(error.__cause__ or error, torch.cuda.OutOfMemoryError):
                raise _gpu_is_full() from None
            raise
        parses = (stanza_words(document.sentences) for document in documents)
        has_heads = "depparse" in self._nlp.processors
        return [to_sentence(each if has_heads else _flat(each), self._penn) for each in parses]


def _gpu_is_full() -> SetupError:
    return SetupError(
        "the GPU has too little free memory for Stanza; to parse without it, set "
        "CUDA_VISIBLE_DEVICES=-1"
    )


def _flat(parse: Tagged) -> Tagged:
    """Every word is a root, so that all hang on the first."""
    words = [
        word._replace(tag=word.tag or "X", relation="punct" if universal == "PUNCT" else "root")
        for word, universal in zip(*parse, strict=True)
    ]
    return Tagged(words, [universal or "X" for universal in parse.universal])


def stanza_words(sentences: Sequence[Any]) -> Tagged:
    words: list[Word] = []
    for sentence in sentences:
        before = len(words)
        for word in sentence.words:
            head = word.head - 1 + before if word.head else ROOT
            tag = word.xpos or word.upos
            words.append(Word(word.text, word.lemma or word.text, tag, head, word.deprel))
    return Tagged(words, [word.upos for sentence in sentences for word in sentence.words])
