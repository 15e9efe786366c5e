"""The parser of the estimators and the commands."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from treekernels.data.cells import checked_text
from treekernels.packaged import default_config
from treekernels.parsing import memory, parsers
from treekernels.parsing.choice import read_choice
from treekernels.parsing.documents import sentence_of
from treekernels.trees.sentence import Sentence, Word
from treekernels.trees.sources import Source
from treekernels.trees.tree import Tree
from treekernels.utils.digests import digest
from treekernels.utils.downloads import cache_folder
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath
from treekernels.utils.threads import batches, usable_threads


@dataclass(frozen=True)
class Parser:
    """Which parser turns texts into trees. Its model is fetched and loaded when first needed.

    library: "stanza" or "spacy". None is the first of them whose model can be had.
    language: Stanza's code for it. A spaCy model of another language is refused.
    folder: a model that you have, or the name of an installed spaCy model.
    """

    library: str | None = None
    _: KW_ONLY
    language: str = "en"
    folder: StrPath | None = None

    def __post_init__(self) -> None:
        if self.library not in (None, *parsers.PARSERS):
            raise InputError(f"a parser is {' or '.join(parsers.PARSERS)}, not {self.library!r}")

    def __getstate__(self) -> tuple[dict[str, Any], str]:
        return vars(self), memory.folder()

    def __setstate__(self, state: tuple[dict[str, Any], str]) -> None:
        vars(self).update(state[0])
        memory.join(state[1])


def settled(parser: Parser) -> Parser:
    """With its library chosen, and its folder the same from anywhere."""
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
    record = cache_folder() / f"parser-{digest(candidates)}.json"
    if not record.exists():  # asking the model hub takes seconds
        parsers.choose_parser(candidates, record)
    return replace(parser, library=read_choice(record)["name"])


def _settings(parser: Parser) -> dict[str, Any]:
    own = {"language": parser.language, "folder": parser.folder}
    return default_config()[parser.library] | own


@cache
def _loaded(parser: Parser) -> parsers.Backend:
    assert parser.library
    return parsers.open_parser(parser.library, _settings(parser), usable_threads(-1))


def description(parser: Parser) -> str:
    return _loaded(settled(parser)).description


def sources(items: Sequence[Any], parser: Parser) -> list[Source]:
    """Parse those that are texts."""
    found: list[Any] = []
    for index, item in enumerate(items):
        with located(f"text {index + 1}"):
            found.append(checked_text(item) if isinstance(item, str) else _source(item))
    texts = list(dict.fromkeys(item for item in found if isinstance(item, str)))
    parsed: dict[str, Sentence] = {}
    for batch in batches(texts, "Parsing", parsers.BATCH):
        parsed.update(zip(batch, _parses(batch, settled(parser)), strict=True))
    return [parsed[item] if isinstance(item, str) else item for item in found]


def _source(item: Any) -> Source:
    if isinstance(item, Tree) or isinstance(item, dict) and item:
        return item
    if type(item) is list and item and isinstance(item[0], Word):
        return item
    if (sentence := sentence_of(item)) is None:
        raise InputError(f"expected a string, a Tree or a parsed document, not {item!r:.60}")
    return sentence


def _parses(texts: Sequence[str], parser: Parser) -> list[Sentence]:
    def parse(missing: list[str]) -> list[Sentence]:
        return parsers.parse_texts(_loaded(parser), missing)

    return memory.recall_or_parse(repr(parser), texts, parse)
