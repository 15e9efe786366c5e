"""Opening a parser, and parsing with it."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

from treekernels.parsing.spacy_parser import SpacyParser, pinned_description
from treekernels.parsing.stanza_parser import StanzaParser
from treekernels.trees.sentence import Sentence, as_given
from treekernels.trees.tokens import plain_quotes
from treekernels.utils.downloads import cache_folder
from treekernels.utils.errors import InputError, SetupError
from treekernels.utils.files import StrPath, read_json, write_json
from treekernels.utils.progress import step
from treekernels.utils.store import Format
from treekernels.utils.threads import batches

log = logging.getLogger(__name__)

BATCH = 256
FORMAT = Format("parser choice", 1)


# Each has `obtain`, which finds its model's folder, `parse`, a `description` and a `device`.
Backend = SpacyParser | StanzaParser


PARSERS: dict[str, type[Backend]] = {"spacy": SpacyParser, "stanza": StanzaParser}


@step("Loading the parser")
def open_parser(name: str, settings: Mapping[str, Any], threads: int) -> Backend:
    """Load the model in the folder that the user names, or else the library's usual one."""
    backend, own = PARSERS[name], settings["folder"]
    with _as_setup_error(name, own):
        return backend(settings, _own_folder(own) if own else backend.obtain(settings), threads)


@contextmanager
def _as_setup_error(name: str, own: str | None) -> Iterator[None]:
    """Reword a failure to get or load a model. `own` is the user's folder, if any."""
    try:
        yield
        return
    except ImportError as error:
        fault = f'{error}; in the project\'s folder, run: pip install ".[{name}]"'
    except InputError as error:
        fault = str(error)
    except OSError as error:
        advice = f"make room in the cache {cache_folder()}, or name another in $TREEKERNELS_CACHE"
        fault = str(error) if own else f"cannot write ({error.strerror}); {advice}"
    raise SetupError(f"{name}: {' '.join(fault.split())}")


def _own_folder(name: str) -> Path:
    """spaCy's own download installs a model as a package."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    if name.isidentifier() and (package := find_spec(name)) and package.submodule_search_locations:
        return Path(next(iter(package.submodule_search_locations)))
    raise InputError(f"there is no folder {name}; name a model's folder, or none")


def fetch_parser(name: str, settings: Mapping[str, Any], record: StrPath) -> None:
    """Download a parser's model if need be, and write a record of it for the later stages."""
    if description := name == "spacy" and pinned_description(settings):
        with _as_setup_error(name, None):
            SpacyParser.obtain(settings)
    else:
        description = open_parser(name, settings, threads=1).description
    log.info("Parser: %s", description)
    fields = {"name": name, "settings": settings, "description": description}
    write_json(record, FORMAT.header() | fields)


def read_parser_record(path: StrPath) -> dict[str, Any]:
    FORMAT.check(record := read_json(path), path)
    return record


@step("Parsing")
def parse_texts(parser: Backend, texts: Sequence[str], verbatim: bool = False) -> list[Sentence]:
    """Parse each text as one sentence.

    `verbatim` keeps the text's quotes and the parser's own tags.
    """
    texts = [" ".join((text if verbatim else plain_quotes(text)).split()) for text in texts]
    if "" in texts:
        raise InputError(f"text {texts.index('') + 1} is empty")
    distinct = list(dict.fromkeys(texts))
    parses = chain.from_iterable(map(parser.parse, batches(distinct, "Parsing", BATCH)))
    parsed = dict(zip(distinct, parses, strict=True))
    return [as_given(parsed[text]) if verbatim else parsed[text] for text in texts]
