"""Which parser a model uses, and parsing with it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

from treekernels.models.config import Config, default_config
from treekernels.parsing import memory, parsers
from treekernels.parsing.choice import read_choice, write_choice
from treekernels.parsing.fallback import still_holds
from treekernels.parsing.spacy_parser import SpacyParser
from treekernels.trees.sentence import Sentence
from treekernels.utils.downloads import cache_folder
from treekernels.utils.errors import InputError, SetupError
from treekernels.utils.files import StrPath, digest
from treekernels.utils.threads import batches, usable_threads

ParserCandidates = list[tuple[str, dict[str, Any]]]  # parsers to try, with their settings

_choices: dict[Path, dict[str, Any]] = {}  # by their record; a process keeps to one parser


@dataclass(frozen=True)
class Parser:
    """Which parser turns texts into trees. Its model is fetched and loaded when first needed.

    Parameters
    ----------
    library : str, optional
        "stanza" or "spacy". By default, the first of them whose model is available.
    language : str
        Stanza's code or name for it. A spaCy model of another language is refused.
    folder : str or Path, optional
        A model that you have, or the name of an installed spaCy model.

    Examples
    --------
    >>> from treekernels import Parser, TreeMaker
    >>> TreeMaker(parser=Parser("stanza", language="de")).parser.language
    'de'
    """

    library: str | None = None
    _: KW_ONLY
    language: str = "en"
    folder: StrPath | None = None
    # A model of the first release learnt from texts' own quotes and from treebanks' own tags.
    _as_released: bool = field(default=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.library not in (None, *parsers.PARSERS):
            raise InputError(f"a parser is {' or '.join(parsers.PARSERS)}, not {self.library!r}")

    def __getstate__(self) -> tuple[dict[str, Any], str]:
        return vars(self), memory.folder()

    def __setstate__(self, state: tuple[dict[str, Any], str]) -> None:
        vars(self).update(state[0])
        memory.join(state[1])


@dataclass(frozen=True)
class CachedParser(Parser):
    """A model that a config has downloaded into the user's cache, known by its checksum."""

    sha256: str = ""


@dataclass(frozen=True)
class BundledParser(CachedParser):
    """A pinned spaCy model in a bundle, whose files have been checked."""

    def unbundled(self) -> Parser:
        """The same model by its name, so that a saved model does not depend on the bundle."""
        settings = {"language": self.language, "folder": None, "download": {"sha256": self.sha256}}
        parser = parser_of({"name": self.library, "settings": settings})
        return replace(parser, _as_released=self._as_released)


def require_parser(parser: object) -> Parser:
    if not isinstance(parser, Parser):
        raise TypeError(f"parser must be a Parser, such as Parser('spacy'), not {parser!r}")
    return parser


def parser_candidates(config: Config) -> ParserCandidates:
    names = [config["parser"]] if isinstance(config["parser"], str) else config["parser"]
    language = {"language": config["stanza"]["language"] or config["language"]}
    return [(name, _of_model(config[name]) | language) for name in names]


def _of_model(section: Mapping[str, Any]) -> dict[str, Any]:
    """Where a parser runs is no part of what its parses are known by."""
    return {key: value for key, value in section.items() if key != "gpu"}


def configured_parser(config: Config) -> Parser:
    candidates, language = parser_candidates(config), config["language"]
    if candidates == parser_candidates(default_config() | {"language": language}):
        return Parser(language=language)
    return parser_of(_choice(candidates))


def parser_of(choice: Mapping[str, Any]) -> Parser:
    """The parser that a stored choice names."""
    name, settings = choice["name"], choice["settings"]
    parser = resolved(Parser(name, language=settings["language"], folder=settings["folder"]))
    checksum = settings.get("download", {}).get("sha256")
    if parser.folder or checksum == _settings(parser).get("download", {}).get("sha256"):
        return parser
    return CachedParser(name, language=parser.language, sha256=checksum)


def resolved(parser: Parser) -> Parser:
    """With its library chosen, and its folder as an absolute path."""
    if parser.folder:
        path = Path(parser.folder).expanduser()
        library = parser.library or ("stanza" if (path / "resources.json").exists() else "spacy")
        folder = str(path.absolute() if path.exists() else parser.folder)
        return replace(parser, library=library, folder=folder)
    if parser.library:
        return parser
    installed = [name for name in default_config()["parser"] if find_spec(name)]
    if len(installed) == 1:
        return replace(parser, library=installed[0])
    candidates = [(name, _settings(replace(parser, library=name))) for name in installed]
    return replace(parser, library=_choice(candidates)["name"])


def description(parser: Parser) -> str:
    return _loaded(resolved(parser)).description


def spacy_folder(parser: Parser) -> Path:
    """The folder of a resolved parser's pipeline."""
    return cast(SpacyParser, _loaded(parser)).folder


def parse_distinct(texts: Sequence[str], parser: Parser) -> dict[str, Sentence]:
    """The parse of each distinct text. None is parsed twice by a process and its workers."""

    def parse_new(missing: list[str]) -> list[Sentence]:
        return parsers.parse_texts(_loaded(parser), missing, parser._as_released)

    parsed: dict[str, Sentence] = {}
    name = repr((parser, parser._as_released))
    for batch in batches(list(dict.fromkeys(texts)), "Parsing", parsers.BATCH):
        parsed.update(zip(batch, memory.recall_or_parse(name, batch, parse_new), strict=True))
    return parsed


def _choice(candidates: ParserCandidates) -> dict[str, Any]:
    record = cache_folder() / f"parser-{digest(candidates)}.json"
    if record not in _choices:
        _choices[record] = _recorded(record) or _chosen_anew(candidates, record)
    return _choices[record]


def _recorded(record: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError, KeyError):
        if still_holds(choice := read_choice(record)):
            return choice
    return None


def _chosen_anew(candidates: ParserCandidates, record: Path) -> dict[str, Any]:
    if not (choice := parsers.first_available(candidates)).get("provisional"):
        with suppress(OSError):  # the record only saves time, and a cache may be read-only
            write_choice(record, **choice)
    return choice


def _settings(parser: Parser) -> dict[str, Any]:
    own: dict[str, Any] = {"language": parser.language, "folder": parser.folder}
    if isinstance(parser, CachedParser):
        own["download"] = {"sha256": parser.sha256, "sources": []}
    return _of_model(default_config()[parser.library or ""]) | own


@cache
def _loaded(parser: Parser) -> parsers.Backend:
    try:
        return parsers.open_parser(parser.library or "", _settings(parser), usable_threads(-1))
    except InputError as error:
        if parser.folder or not isinstance(parser, CachedParser):
            raise
        raise SetupError(
            f"the model's parser, which its config downloaded, is not in {cache_folder()}; run "
            "that config here, or name the parser's folder (--parser-folder)"
        ) from error
