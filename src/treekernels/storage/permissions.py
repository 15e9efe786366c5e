"""A stored model may use a folder, a file of code or a download only if the user allows it."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from treekernels.encoders.hub import StoredName, cached_folder, is_hub_name, not_allowed
from treekernels.encoders.onnx_bert import PINNED
from treekernels.models.model import Model
from treekernels.models.parser import BundledParser, Parser
from treekernels.models.values import encoders_of
from treekernels.utils.environment import cache_folder
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.languages import language_code
from treekernels.utils.text import printable

_LANGUAGE = re.compile(r"\w[\w -]{0,63}")  # it becomes part of a path and of an address
_CHECKSUM = re.compile(r"([0-9a-f]{64})?")
_CACHED_PARSER = re.compile(r"(spacy|stanza)-[0-9a-f]+")


class Bundled(NamedTuple):
    """A bundle's encoders and parser. They are checked to be only data, so need no permission."""

    encoders: dict[str, str]  # the copy to use, by the stored name
    parser: BundledParser | None = None


class Permissions(NamedTuple):
    """What the user allows a stored model to use, as `load_model` takes it."""

    parser_folder: StrPath | None = None
    encoder_folder: StrPath | None = None
    operator_file: StrPath | Sequence[StrPath] | None = None
    allow_download: bool = False

    @property
    def code_files(self) -> tuple[str, ...]:
        """The Python files that may be run, for a config's own operator, similarity or kernel."""
        named = self.operator_file or ()
        files = [named] if isinstance(named, str | PathLike) else named
        return tuple(str(Path(file).expanduser().absolute()) for file in files)

    def encoder(self, stored: str) -> str:
        """The folder or name to use for a stored encoder. A StoredName cannot be downloaded."""
        if self.encoder_folder:
            return str(Path(self.encoder_folder).expanduser().absolute())
        if self.allow_download and is_hub_name(stored) and stored not in PINNED:
            if Path(stored).is_dir():  # transformers would take it for the folder
                raise InputError(
                    f"its encoder, {stored}, is also the name of a folder here; open the model "
                    f"from elsewhere, or add --encoder-folder {stored} (encoder_folder)"
                )
            return stored
        return StoredName(stored)

    def parser(self, stored: Parser, needed: bool = True) -> Parser:
        """The parser to use. A stored folder is refused, since a parser's model can run code."""
        if not _LANGUAGE.fullmatch(language_code(stored.language)):
            raise InputError(f"its parser has no language's code, but {stored.language!r:.60}")
        if not _CHECKSUM.fullmatch(getattr(stored, "sha256", "")):
            raise InputError("its parser has no checksum, but other text")
        if self.parser_folder:
            return replace(stored, folder=self.parser_folder)
        if not stored.folder or _is_cached_parser(Path(stored.folder)):
            return stored
        if not needed:
            return replace(stored, folder=None)
        shown = printable(str(stored.folder)[:300])
        raise InputError(
            "the model names a folder or a package for its parser, which only you can allow; if "
            f"you trust it, add --parser-folder {shlex.quote(shown)} (parser_folder={shown!r} in "
            "load_model), or name where it is now"
        )

    def apply(self, model: Model, bundled: BundledParser | None) -> None:
        """Give a model its allowed parser, and refuse it now if its encoder will not do."""
        parser = self.parser(model.spec.parser, model.needs_parses and not bundled)
        if bundled:
            parser = replace(bundled, language=parser.language)._reading_as(parser)
        model.spec = model.spec._replace(parser=parser)
        for encoder in (each for part in model.parts for each in encoders_of(part)):
            name, revision = encoder.model, encoder._revision
            if isinstance(name, StoredName) and not (
                name in PINNED or cached_folder(name, revision)
            ):
                raise not_allowed(name)
            encoder._check()


def _is_cached_parser(folder: Path) -> bool:
    """Whether a folder is one of our cache's, by its name: a look could mount a network share."""
    return folder.parent == cache_folder().absolute() and bool(
        _CACHED_PARSER.fullmatch(folder.name)
    )
