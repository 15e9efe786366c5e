"""A bundle: a saved model's folder that also holds its encoders and its parser.

    header.json, *.npy   the model, as it is saved anywhere else
    bundle.json          whether it has a parser, and each encoder's digest by its stored name
    encoder-DIGEST/      named by its content, since a process keeps vectors by the folder's name
    parser/
    LICENSES.txt

A bundle's author can write anything, so files that could run code must match our own checksums.
"""

import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from treekernels.encoders.copies import check_copy, copy_encoder
from treekernels.encoders.hub import BundledName, is_hub_name
from treekernels.encoders.onnx_bert import PINNED
from treekernels.models.model import Model, as_damage
from treekernels.models.parser import BundledParser, resolved, spacy_folder
from treekernels.models.values import encoders_of
from treekernels.parsing.spacy_parser import PINNED_PIPELINES, pinned_pipeline
from treekernels.storage.checks import check_files
from treekernels.storage.permissions import Bundled, Permissions
from treekernels.utils.errors import InputError, SetupError
from treekernels.utils.files import (
    StrPath,
    atomic,
    checksums_under,
    content_of,
    digest,
    read_json,
    write_json,
    write_text,
)
from treekernels.utils.progress import step
from treekernels.utils.store import HEADER, Format
from treekernels.utils.text import printable

log = logging.getLogger(__name__)

FORMAT = Format("bundle", 1)
CONTENTS, LICENSES, PARSER = "bundle.json", "LICENSES.txt", "parser"
ENCODERS = "encoder-" + "[0-9a-f]" * 10

_PIPELINES = " and ".join(pin.name for pin in PINNED_PIPELINES)


@contextmanager
def bundling(model: Model, out: StrPath) -> Iterator[Path]:
    """Yield a path at which to save the model. With all that it needs, that becomes `out`."""
    target, parser = FORMAT.target(out, _is_bundle_alone), _parser_folder(model)
    with atomic(target) as folder:
        yield folder
        with step("Copying the encoder and the parser"):
            names = {e._name: e._revision for part in model.parts for e in encoders_of(part)}
            digests = {name: _add_encoder(name, names[name], folder) for name in names}
            if parser:
                _add_parser(parser, folder)
        # The spec, for training again, may spell a folder's name otherwise than the fitted parts.
        stored = (e for part in (*model.parts, *model.spec.parts) for e in encoders_of(part))
        encoders = {str(e.model): digests[e._name] for e in stored if e._name in digests}
        write_json(
            folder / CONTENTS, FORMAT.header() | {"encoders": encoders, "parser": bool(parser)}
        )
        write_text(folder / LICENSES, _licenses(digests, bool(parser)))


def read_bundled(path: Path, permissions: Permissions) -> Bundled:
    """Check and return a bundle's encoders and parser, unless the user names others."""
    if not (path / CONTENTS).exists():
        return Bundled({})
    with as_damage(path):
        FORMAT.check(contents := read_json(path / CONTENTS), path)
        encoders = {} if permissions.encoder_folder else _encoders(path, contents["encoders"])
        has_parser = contents["parser"] and not permissions.parser_folder
        return Bundled(encoders, _parser(path) if has_parser else None)


def _encoders(path: Path, digests: Mapping[str, str]) -> dict[str, str]:
    found = {folder: _checksums(folder) for folder in path.glob(ENCODERS)}
    folders = {digest(checksums): folder for folder, checksums in found.items()}
    encoders = {}
    for name, wanted in digests.items():
        try:
            if (folder := folders.get(wanted)) is None:
                raise InputError("its files are missing, or have the wrong checksum")
            check_copy(name, folder, found[folder])
        except InputError as error:
            raise SetupError(
                f"{path}: the bundle's encoder is refused: {error}; copy the bundle again, or "
                "name a folder that you trust with --encoder-folder (encoder_folder)"
            ) from None
        folder = folder.absolute()
        encoders[name] = BundledName.of(name, folder) if name in PINNED else str(folder)
    return encoders


def _parser(path: Path) -> BundledParser:
    folder = path / PARSER
    if not (pin := folder.exists() and pinned_pipeline(_checksums(folder))):
        raise SetupError(
            f"{path}: the bundle's parser is refused, since a spaCy model can run code and its "
            f"checksum is not that of one that treekernels pins ({_PIPELINES}); copy the bundle "
            "again, or name a folder that you trust with --parser-folder (parser_folder)"
        )
    return BundledParser("spacy", folder=str(folder.absolute()), sha256=pin.archive)


def _checksums(folder: Path) -> dict[str, str]:
    check_files(folder, folder.parent)  # first, since it may be a link to anywhere
    for place in folder.rglob("*"):
        check_files(place, folder.parent)
    return checksums_under(folder)


def _is_bundle_alone(folder: Path) -> bool:
    try:
        FORMAT.check(read_json(folder / CONTENTS), folder)
        arrays = (f"{name}.npy" for name in read_json(folder / HEADER)["arrays"])
        encoders = (each.name for each in folder.glob(ENCODERS))
        return content_of(folder) <= {HEADER, CONTENTS, LICENSES, PARSER, *arrays, *encoders}
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _parser_folder(model: Model) -> Path | None:
    """The folder of the spaCy model to bundle, or None if the model never parses a text."""
    parser = model.spec.parser
    if not (model.needs_parses or model.has_path) or model.takes_only_trees:
        return None
    if model.parsed_by is None and not parser._is_named:
        if not parser._is_usable:
            log.warning("The model was trained on given parses, so the bundle has no parser")
            return None
        log.warning("The model was trained on given parses. The bundle parses texts with spaCy")
    if (parser := resolved(parser)).library == "stanza":
        raise InputError(
            "the model parses with Stanza, whose models are pickles: opening one can run any code, "
            "and a bundle is only data. Train with --parser spacy (Parser('spacy')), or copy the "
            "model as it is and name Stanza's models there with --parser-folder"
        )
    if not pinned_pipeline(checksums_under(folder := spacy_folder(parser))):
        raise InputError(
            f"the model's parser, {folder}, is not one that treekernels pins ({_PIPELINES}). Any "
            "other spaCy model can run code, and a bundle is only data. Train with a pinned one, "
            "or copy the model and its parser as they are, and name that with --parser-folder"
        )
    return folder


def _add_parser(source: Path, bundle: Path) -> None:
    """Copy the parser's files. `copytree` would also copy private or read-only modes."""
    for file in checksums_under(source):
        (target := bundle / PARSER / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / file, target)


def _add_encoder(name: str, revision: str | None, bundle: Path) -> str:
    """Copy an encoder into the bundle, and return the digest of its files."""
    copy_encoder(name, revision, folder := bundle / "encoder")
    try:
        check_copy(name, folder, checksums := checksums_under(folder))
    except InputError as error:
        raise InputError(
            f"the encoder {printable(name)} cannot go into a bundle: {error}. Copy the model and "
            "its encoder as they are, and name that with --encoder-folder"
        ) from None
    if (target := bundle / f"encoder-{digest(checksums)}").exists():  # by another name
        shutil.rmtree(target)
    folder.rename(target)
    return digest(checksums)


def _licenses(digests: Mapping[str, str], has_parser: bool) -> str:
    entries = [
        "header.json, *.npy\nThe model. It holds training texts and labels, and any word space "
        "that it uses.\nThe terms of that data, and of the space's corpus, may apply."
    ]
    for name, own in digests.items():
        source = f"https://huggingface.co/{name}" if is_hub_name(name) else "a folder"
        if name in PINNED:
            terms = (
                f"Revision {PINNED[name][0]}, unchanged.\nBy Sentence Transformers, under the "
                "Apache License 2.0: https://www.apache.org/licenses/LICENSE-2.0"
            )
        else:
            terms = "Saved again, as safetensors. Its license is not known to treekernels."
            log.warning("Check the license of %s before you pass the bundle on", printable(name))
        entries.append(f"encoder-{own}/\nAn encoder from {source}\n{terms}")
    if has_parser:
        entries.append(
            f"{PARSER}/\nA spaCy model, unchanged. By Explosion, under the MIT License.\n"
            "See LICENSE and LICENSES_SOURCES in that folder."
        )
    return "\n\n".join(entries) + "\n"
