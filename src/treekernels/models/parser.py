"""Which parser a model uses, and parsing with it."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from treekernels.models.config import Config, default_config
from treekernels.parsing import memory, parsers
from treekernels.parsing.spacy_parser import SpacyParser
from treekernels.trees.sentence import Sentence
from treekernels.utils.downloads import cache_folder
from treekernels.utils.errors import InputError, SetupError
from treekernels.utils.files import StrPath
from treekernels.utils.languages import is_english, language_code
from treekernels.utils.threads import batches, shared_cache, usable_threads


@dataclass(frozen=True)
class Parser:
    """Which parser turns texts into trees. Its model is fetched and loaded when first needed.

    Parameters
    ----------
    library : str, optional
        "spacy" or "stanza". By default spaCy, unless `folder` holds Stanza's models.
    language : str, optional
        Stanza's code or name for it: by default the config's, or else that of a model's training
        texts, or else English. A spaCy model of another language is refused.
    folder : str or Path, optional
        A model that you have, or the name of an installed spaCy model.
    split_sentences : bool, optional
        Give each sentence of a text its own tree, as by default. False parses a text of up to
        1,000 words as one sentence.

    Examples
    --------
    >>> from treekernels import Parser, TreeMaker
    >>> TreeMaker(parser=Parser("stanza", language="de")).parser.language
    'de'
    """

    library: str | None = None
    _: KW_ONLY
    language: str | None = None
    folder: StrPath | None = None
    split_sentences: bool | None = None
    # Keep the texts' own quotes and the treebank's own tags, for a model that learnt from those.
    _verbatim: bool = field(default=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.library not in (None, *parsers.PARSERS):
            raise InputError(f"a parser is {' or '.join(parsers.PARSERS)}, not {self.library!r}")

    @property
    def _is_named(self) -> bool:
        """Whether the user has asked for it, and not just left the default."""
        return bool(self.library or self.folder)

    @property
    def _is_usable(self) -> bool:
        """Whether a model may parse unasked: the default parser knows only English."""
        return self._is_named or is_english(self.language)

    @property
    def _splits(self) -> bool:
        return self.split_sentences is None or bool(self.split_sentences)

    def _reading_as(self, other: "Parser") -> "Parser":
        """A copy that prepares texts for its model as another parser does."""
        return replace(self, split_sentences=other.split_sentences, _verbatim=other._verbatim)

    def __getstate__(self) -> tuple[dict[str, Any], str]:
        return vars(self), memory.folder()

    def __setstate__(self, state: tuple[dict[str, Any], str]) -> None:
        vars(self).update(state[0])
        memory.join(state[1])


@dataclass(frozen=True)
class CachedParser(Parser):
    """A model that a config downloads into the user's cache, known by its checksum."""

    sha256: str = ""
    sources: Sequence[Mapping[str, str]] = field(default=(), repr=False, compare=False)


@dataclass(frozen=True)
class BundledParser(CachedParser):
    """A pinned spaCy model in a bundle, whose files have been checked."""

    def unbundled(self) -> Parser:
        """Name the model by its checksum, so that a saved model does not depend on the bundle."""
        parser = parser_of(
            self.library, {"language": self.language, "download": {"sha256": self.sha256}}
        )
        return parser._reading_as(self)


def require_parser(parser: object) -> Parser:
    if not isinstance(parser, Parser):
        raise TypeError(f"parser must be a Parser, such as Parser('spacy'), not {parser!r}")
    return parser


def configured_parser(config: Config, given: Parser | None = None) -> Parser:
    """The config's parser, apart from what the user has named in `given`."""
    given = given or Parser()
    if given.split_sentences is None:
        given = replace(given, split_sentences=config["split_sentences"])
    language = language_code(given.language, config["stanza"]["language"], config["language"])
    if given.folder or isinstance(given, CachedParser):
        return replace(given, language=language)
    library = given.library or config["parser"]
    if not library and config["spacy"] != default_config()["spacy"]:
        library = "spacy"
    elif not library and config["stanza"]["folder"]:
        library = "stanza"
    parser = parser_of(library, config[library or "spacy"] | {"language": language})
    return parser._reading_as(given)


def parser_of(library: str | None, settings: Mapping[str, Any]) -> Parser:
    """Make a Parser from its back end's settings: the inverse of `settings_of`."""
    language, folder, download = map(settings.get, ("language", "folder", "download"))
    if folder or not download or download.items() <= default_config()["spacy"]["download"].items():
        return Parser(library, language=language, folder=folder)
    return CachedParser(library, language=language, **download)


def settings_of(parser: Parser) -> dict[str, Any]:
    """The settings with which the parser's back end is opened."""
    settings: dict[str, Any] = {"language": language_code(parser.language), "folder": parser.folder}
    if isinstance(parser, CachedParser):
        settings["download"] = {"sha256": parser.sha256, "sources": list(parser.sources)}
    elif parser.library != "stanza":
        settings["download"] = default_config()["spacy"]["download"]
    return settings


def resolved(parser: Parser) -> Parser:
    """Spell out a parser's library, its language, its splitting and its folder's absolute path."""
    library, folder = parser.library, parser.folder
    if folder:
        path = Path(folder).expanduser()
        library = library or ("stanza" if (path / "resources.json").exists() else None)
        folder = str(path.absolute() if path.exists() else folder)
    language = language_code(parser.language)
    parser = replace(parser, split_sentences=parser._splits)
    return replace(parser, library=library or "spacy", language=language, folder=folder)


def description(parser: Parser) -> str:
    return _loaded(resolved(parser)).description


def spacy_folder(parser: Parser) -> Path:
    """The folder of a resolved parser's pipeline."""
    return cast(SpacyParser, _loaded(parser)).folder


def parse_distinct(texts: Sequence[str], parser: Parser) -> dict[str, Sentence]:
    """Parse each distinct text as one sentence, and none twice in a process and its workers."""
    parser = replace(parser, split_sentences=None)

    def parse_new(missing: list[str]) -> list[Sentence]:
        return parsers.parse_texts(_loaded(parser), missing, parser._verbatim)

    parsed: dict[str, Sentence] = {}
    name = repr((parser, parser._verbatim))
    for batch in batches(list(dict.fromkeys(texts)), "Parsing", parsers.BATCH):
        parsed.update(zip(batch, memory.recall_or_parse(name, batch, parse_new), strict=True))
    return parsed


def _loaded(parser: Parser) -> parsers.Backend:
    return _opened(replace(parser, split_sentences=None))


@shared_cache
def _opened(parser: Parser) -> parsers.Backend:
    try:
        return parsers.open_parser(parser.library or "", settings_of(parser), usable_threads(-1))
    except InputError as error:
        if parser.folder or not isinstance(parser, CachedParser) or parser.sources:
            raise
        raise SetupError(
            f"the model's parser, which its config downloaded, is not in {cache_folder()}; run "
            "that config here, or name the parser's folder (--parser-folder)"
        ) from error
