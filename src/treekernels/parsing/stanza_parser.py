"""Parsing with Stanza.

A folder of models has Stanza's layout: the index, and `language/processor/package.pt`.
"""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from treekernels.trees.sentence import ROOT, Sentence, Tagged, Word, are_penn, to_sentence
from treekernels.utils.downloads import certificate_fault
from treekernels.utils.environment import cache_fault, cache_folder, is_offline, require_online
from treekernels.utils.errors import InputError, SetupError
from treekernels.utils.files import read_json
from treekernels.utils.progress import step

log = logging.getLogger(__name__)

INDEX = "resources.json"
PROCESSORS = "tokenize", "mwt", "pos", "lemma", "depparse"

_WITHOUT = {
    "pos": "all words have one tag",
    "lemma": "a word is its own lemma",
    "depparse": "the trees are flat",
}


class Models(NamedTuple):
    """What Stanza's index lists for parsing one language."""

    language: str  # its code, even if it was asked for by name
    packages: dict[str, str]  # by processor, for the processors that the language has
    files: list[tuple[str, str]]  # (processor, package), with the word vectors that they need


class StanzaParser:
    """A loaded Stanza pipeline, which parses each text as one sentence."""

    @staticmethod
    def obtain(settings: Mapping[str, Any]) -> Path:
        """Return Stanza's own folder if it has the language, and else our cache, filled."""
        from stanza.resources import common

        language, own = settings["language"], Path(common.DEFAULT_MODEL_DIR)
        if _has_models(own, language):
            return own
        cache = cache_folder() / f"stanza-{common.DEFAULT_RESOURCES_VERSION}"
        if not (is_offline() and _has_models(cache, language)):
            require_online(f"Stanza's model for the language {language!r}")
            _download(language, cache)
        return cache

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
        if "depparse" not in self._nlp.processors:
            return [to_sentence(_flat(each), self._penn) for each in parses]
        return [to_sentence(each, self._penn, ud=True) for each in parses]


def models_of(folder: Path, language: str) -> Models:
    """Look up a language's default packages in a folder's index."""
    if not (index := _index(folder)):
        raise InputError(
            f"{folder} holds no Stanza models, since its {INDEX} is missing or damaged; name the "
            "folder that stanza.download filled, or none"
        )
    try:
        code = language.strip().lower()
        code = index[code].get("alias", code)
        listed, default = index[code], index[code]["packages"]["default"]
        wanted = {"mwt": default["tokenize"]} | default
        # Without tags, Stanza can neither parse nor lemmatize.
        names = PROCESSORS if "pos" in listed and "pos" in wanted else PROCESSORS[:2]
        packages = {p: wanted[p] for p in names if wanted.get(p) in listed.get(p, ())}
        files = list(packages.items())
        for processor, package in packages.items():
            needed = listed[processor][package].get("dependencies", ())
            files += [(each["model"], each["package"]) for each in needed]
    except (AttributeError, KeyError, TypeError):
        raise SetupError(
            f"{folder / INDEX} has no models for the language {language!r}; give one of its codes "
            "or names, such as de or german (--language)"
        ) from None
    # The tokenizer may be another library's, which has no file.
    return Models(code, packages | {"tokenize": default["tokenize"]}, files)


def _index(folder: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if isinstance(index := read_json(folder / INDEX), dict):
            return index
    return {}


def _has_models(folder: Path, language: str) -> bool:
    with suppress(InputError):
        code, _, files = models_of(folder, language)
        return all((folder / code / kind / f"{package}.pt").is_file() for kind, package in files)
    return False


@step("Fetching Stanza's models")
def _download(language: str, folder: Path) -> None:
    """Fetch the files that are missing or damaged. If none is, no server is asked."""
    import stanza

    options = {"model_dir": str(folder), "package": None, "logging_level": "CRITICAL"}
    try:
        if not _index(folder):
            stanza.download("en", **options)  # without processors, this fetches only the index
        code, packages, files = models_of(folder, language)
        with_a_file = dict(packages.items() & files)
        stanza.download(code, processors=with_a_file, download_json=False, **options)
    except SetupError:
        raise
    except Exception as error:  # requests, the hub and Stanza each have their own
        if isinstance(error, OSError) and error.errno:  # a fault of the disk
            raise cache_fault(error) from None
        if untrusted := certificate_fault(error, "REQUESTS_CA_BUNDLE and $SSL_CERT_FILE"):
            raise SetupError(f"its models could not be downloaded: {untrusted}") from None
        raise SetupError(
            f"its models could not be downloaded ({str(error)[:300]}); check the network and run "
            "again, or name a folder that stanza.download filled (--parser-folder, stanza.folder). "
            "If a checksum stays wrong, delete stanfordnlp's models from the Hugging Face cache"
        ) from None


def _gpu_is_full() -> SetupError:
    return SetupError(
        "the GPU has too little free memory for Stanza; to parse without it, set "
        "CUDA_VISIBLE_DEVICES=-1"
    )


def _flat(parse: Tagged) -> Tagged:
    """Make every word a root, for a language without a parser. All then hang on the first."""
    words = [
        word._replace(tag=word.tag or "X", relation="punct" if universal == "PUNCT" else "root")
        for word, universal in zip(*parse, strict=True)
    ]
    return Tagged(words, [universal or "X" for universal in parse.universal])


def stanza_words(sentences: Sequence[Any]) -> Tagged:
    """Convert Stanza's sentences into one list of words, each sentence with its own root."""
    words: list[Word] = []
    for sentence in sentences:
        before = len(words)
        for word in sentence.words:
            head = word.head - 1 + before if word.head else ROOT
            tag = word.xpos or word.upos
            words.append(Word(word.text, word.lemma or word.text, tag, head, word.deprel))
    return Tagged(words, [word.upos for sentence in sentences for word in sentence.words])
