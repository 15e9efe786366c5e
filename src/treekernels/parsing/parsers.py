"""The parser interface, and choosing a parser once for all later stages."""

import logging
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from treekernels.parsing import fallback
from treekernels.parsing.choice import read_choice, write_choice
from treekernels.parsing.faults import Unavailable
from treekernels.parsing.spacy_parser import SpacyParser
from treekernels.parsing.stanza_parser import StanzaParser
from treekernels.trees.sentence import Sentence, as_given
from treekernels.trees.tokens import plain_quotes
from treekernels.utils.downloads import cache_folder
from treekernels.utils.errors import InputError, SetupError
from treekernels.utils.files import StrPath
from treekernels.utils.progress import step
from treekernels.utils.threads import batches

log = logging.getLogger(__name__)

BATCH = 256


class Backend(Protocol):
    description: str
    device: str

    @staticmethod
    def obtain(settings: Mapping[str, Any]) -> Path:
        """The model's folder on this machine, downloaded if need be."""

    def __init__(self, settings: Mapping[str, Any], folder: Path, threads: int) -> None: ...

    def parse(self, texts: Sequence[str]) -> list[Sentence]:
        """One for each text."""


PARSERS: dict[str, type[Backend]] = {"stanza": StanzaParser, "spacy": SpacyParser}
Candidates = Sequence[tuple[str, Mapping[str, Any]]]  # (name, settings)


@step("Loading the parser")
def open_parser(name: str, settings: Mapping[str, Any], threads: int) -> Backend:
    """Load the model in the folder that the user names, or else the library's usual one."""
    backend, own = PARSERS[name], settings["folder"]
    try:
        return backend(settings, _own_folder(own) if own else backend.obtain(settings), threads)
    except ImportError as error:
        fault: InputError = Unavailable(f"{error}; pip install {name}")
    except InputError as error:
        fault = error
    except OSError as error:
        advice = f"make room in the cache {cache_folder()}, or name another in $TREEKERNELS_CACHE"
        fault = InputError(str(error) if own else f"cannot write ({error.strerror}); {advice}")
    fault.args = (f"{name}: {' '.join(str(fault).split())}",)
    replaceable = isinstance(fault, Unavailable) and not own  # nothing stands in for a named one
    raise (fault if replaceable else SetupError(str(fault))) from None


def _own_folder(name: str) -> Path:
    """spaCy's own download installs a model as a package."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    if name.isidentifier() and (package := find_spec(name)) and package.submodule_search_locations:
        return Path(next(iter(package.submodule_search_locations)))
    raise InputError(f"there is no folder {name}; name a model's folder, or none")


def first_available(candidates: Candidates) -> dict[str, Any]:
    """The first whose model can be had, and why not the others."""
    faults: list[Unavailable] = []
    for name, settings in candidates:
        try:
            description = open_parser(name, settings, threads=1).description
        except Unavailable as error:
            faults.append(error)
            continue
        choice: dict[str, Any] = {"name": name, "settings": settings, "description": description}
        choice |= {"passed_over": list(map(str, faults))} | fallback.conditions(faults)
        if choice.get("provisional"):
            log.warning("%s", fallback.standing_in(choice))
        else:
            log.info("Parser: %s%s", description, "".join(f"; not {why}" for why in faults))
        return choice
    raise SetupError(
        f"no parser's model is available. {'; '.join(map(str, faults))}. A model from another "
        "machine can be named by its folder (--parser-folder, or stanza.folder or spacy.folder)"
    )


def choose_parser(candidates: Candidates, record: StrPath) -> None:
    write_choice(record, **first_available(candidates))


def open_chosen(record: StrPath, threads: int) -> Backend:
    choice = read_choice(record)
    return open_parser(choice["name"], choice["settings"], threads)


@step("Parsing")
def parse_texts(parser: Backend, texts: Sequence[str], as_released: bool = False) -> list[Sentence]:
    """One parse for each text. A text of several sentences is parsed as one.

    `as_released` keeps the text's quotes and the parser's own tags, as the first release did.
    """
    texts = [" ".join((text if as_released else plain_quotes(text)).split()) for text in texts]
    if "" in texts:
        raise InputError(f"text {texts.index('') + 1} is empty")
    distinct = list(dict.fromkeys(texts))
    parses = chain.from_iterable(map(parser.parse, batches(distinct, "Parsing", BATCH)))
    parsed = dict(zip(distinct, parses, strict=True))
    return [as_given(parsed[text]) if as_released else parsed[text] for text in texts]
