"""The Stanza back end."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from treekernels.trees.sentence import ROOT, Word
from treekernels.utils.errors import InputError
from treekernels.utils.files import atomic

PROCESSORS = "tokenize,pos,lemma,depparse"


class StanzaParser:
    @staticmethod
    def obtain(settings: Mapping[str, Any], folder: Path) -> None:
        """Download the models. Stanza checks each against the MD5 in its index."""
        import huggingface_hub as hub
        import stanza

        # Ask the hub first: stanza.download starts at another host, and fails less clearly.
        repository = f"stanfordnlp/stanza-{settings['language']}"
        revision = f"v{stanza.__resources_version__}"
        url = hub.hf_hub_url(repository, "models/default.zip", revision=revision)
        try:
            hub.get_hf_file_metadata(url, timeout=20)
        except Exception as error:  # the hub's transport errors share no narrower base
            status = getattr(getattr(error, "response", None), "status_code", None)
            answer = f"answered {status}" if status else "could not be reached"
            raise InputError(f"the model hub {answer} for {repository}") from None
        with atomic(folder) as partial:
            stanza.download(
                settings["language"], str(partial), processors=PROCESSORS, logging_level="WARN"
            )

    def __init__(self, settings: Mapping[str, Any], folder: Path, threads: int) -> None:
        import stanza
        import torch

        if not (folder / "resources.json").is_file():
            raise InputError(f"{folder} holds no Stanza models (no resources.json)")
        torch.set_num_threads(threads)
        self._nlp = stanza.Pipeline(
            settings["language"],
            dir=str(folder),
            processors=PROCESSORS,
            tokenize_no_ssplit=True,
            download_method=None,  # or it goes to the network even with every model at hand
            logging_level="ERROR",
        )
        self.description = f"Stanza {version('stanza')}, language {settings['language']}"

    def parse(self, texts: Sequence[str]) -> list[list[Word]]:
        return [stanza_words(doc.sentences) for doc in self._nlp.bulk_process(list(texts))]


def stanza_words(sentences: Sequence[Any]) -> list[Word]:
    words: list[Word] = []
    for sentence in sentences:
        before = len(words)
        for word in sentence.words:
            head = word.head - 1 + before if word.head else ROOT
            tag = word.xpos or word.upos
            words.append(Word(word.text, word.lemma or word.text, tag, head, word.deprel))
    return words
