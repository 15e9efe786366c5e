"""The parser interface, and choosing a parser once for all later stages."""

import logging
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from treekernels.parsing.choice import read_choice, write_choice
from treekernels.parsing.spacy_parser import SpacyParser
from treekernels.parsing.stanza_parser import StanzaParser
from treekernels.trees.sentence import Sentence, Word, single_rooted
from treekernels.utils.digests import digest
from treekernels.utils.downloads import cache_folder
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.threads import batches

log = logging.getLogger(__name__)

BATCH = 256


class Backend(Protocol):
    description: str

    @staticmethod
    def obtain(settings: Mapping[str, Any], folder: Path) -> None:
        """Download the model as `folder`, whole or not at all."""

    def __init__(self, settings: Mapping[str, Any], folder: Path, threads: int) -> None: ...

    def parse(self, texts: Sequence[str]) -> list[list[Word]]:
        """The words of each text."""


PARSERS: dict[str, type[Backend]] = {"stanza": StanzaParser, "spacy": SpacyParser}


def open_parser(name: str, settings: Mapping[str, Any], threads: int) -> Backend:
    """Load the user's own model folder, or else the cached one, downloading it if need be."""
    try:
        if settings["folder"]:
            folder = _own_folder(settings["folder"])
        else:
            model = settings["download"]["sha256"] if "download" in settings else settings
            folder = cache_folder() / f"{name}-{digest(model)}"
            if not folder.exists():
                PARSERS[name].obtain(settings, folder)
        return PARSERS[name](settings, folder, threads)
    except (ImportError, OSError, ValueError) as error:
        raise InputError(f"{name}: {' '.join(str(error).split())}") from None


def _own_folder(name: str) -> Path:
    """spaCy's own download installs a model as a package."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    if name.isidentifier() and (package := find_spec(name)) and package.submodule_search_locations:
        return Path(next(iter(package.submodule_search_locations)))
    raise InputError(f"there is no folder {name}")


def choose_parser(candidates: Sequence[tuple[str, Mapping[str, Any]]], record: StrPath) -> None:
    """Record the first of the (name, settings) whose model is available, and why not the others."""
    passed_over: list[str] = []
    for name, settings in candidates:
        try:
            description = open_parser(name, settings, threads=1).description
        except InputError as error:
            passed_over.append(str(error))
            continue
        log.info("Parser: %s%s", description, "".join(f"; not {why}" for why in passed_over))
        write_choice(
            record, name=name, settings=settings, description=description, passed_over=passed_over
        )
        return
    raise InputError("no parser's model is available. " + "; ".join(passed_over))


def open_chosen(record: StrPath, threads: int) -> Backend:
    choice = read_choice(record)
    return open_parser(choice["name"], choice["settings"], threads)


def parse_texts(parser: Backend, texts: Sequence[str]) -> list[Sentence]:
    """One parse for each text. A text of several sentences is parsed as one."""
    texts = [" ".join(text.split()) for text in texts]
    if "" in texts:
        raise InputError(f"text {texts.index('') + 1} is empty")
    distinct = list(dict.fromkeys(texts))
    parses = chain.from_iterable(map(parser.parse, batches(distinct, "Parsing", BATCH)))
    parsed = dict(zip(distinct, map(single_rooted, parses), strict=True))
    return [parsed[text] for text in texts]
