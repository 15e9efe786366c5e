"""Which of Stanza's files a language needs, and a folder that has them.

A folder has Stanza's layout: the index `resources.json`, and `language/processor/package.pt`.
"""

import hashlib
import logging
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from treekernels.parsing.faults import Unavailable
from treekernels.parsing.stanza_download import check_hub, download
from treekernels.utils.errors import InputError
from treekernels.utils.files import atomic, read_json

log = logging.getLogger(__name__)

INDEX = "resources.json"
PROCESSORS = "tokenize", "mwt", "pos", "lemma", "depparse"


class Origin(NamedTuple):
    """Stanza's own settings, which its environment variables change."""

    version: str
    index_url: str
    model_url: str  # "default" for the one in the index


class Models(NamedTuple):
    language: str  # its code, for an alias too
    packages: dict[str, str]  # of the processors that it has
    md5s: dict[str, list[str]]  # those that a file may have, by its path in the language's folder


def models_of(folder: Path, language: str) -> Models:
    if not (index := _index(folder / INDEX)):
        raise InputError(
            f"{folder} holds no Stanza models, since its {INDEX} is missing or damaged; name the "
            "folder that stanza.download filled, or none"
        )
    try:
        code = language.strip().lower()
        code = index[code].get("alias", code)
        own, default = index[code], index[code]["packages"]["default"]
        wanted = {"mwt": default["tokenize"]} | default
        # Without tags, Stanza can neither parse nor lemmatize.
        names = PROCESSORS if "pos" in own and "pos" in wanted else PROCESSORS[:2]
        packages = {p: wanted[p] for p in names if wanted.get(p) in own.get(p, ())}
        packages["tokenize"] = default["tokenize"]  # which may be another library's, with no file
        files = [(p, package) for p, package in packages.items() if package in own.get(p, ())]
        needs = (each for p, package in files for each in own[p][package].get("dependencies", ()))
        files += [(each["model"], each["package"]) for each in list(needs)]
        md5s = {
            f"{p}/{package}.pt": [v for k, v in own[p][package].items() if k.endswith("md5")]
            for p, package in files
        }
    except (AttributeError, KeyError, TypeError):
        raise Unavailable(
            f"{folder / INDEX} has no models for the language {language!r}; give one of its codes "
            "or names, such as de or german (--language)"
        ) from None
    return Models(code, packages, md5s)


def obtain(language: str, cache: Path, others: Sequence[Path], origin: Origin) -> Path:
    """The first folder with whole models, or else the cache, filled. The others are only read."""
    for folder in (*others, cache):
        with suppress(InputError):
            if not _lacking(folder, models_of(folder, language)):
                return folder
    check_hub(f"Stanza's model for the language {language!r}", origin.version)
    download(origin.index_url, cache / INDEX, lambda path: "url" in _index(path))
    models = models_of(cache, language)
    url = _index(cache / INDEX)["url"] if origin.model_url == "default" else origin.model_url
    for name in _lacking(cache, models):
        is_whole, path = partial(_is_whole, models.md5s[name]), Path(models.language, name)
        if at_hand := next(filter(is_whole, (folder / path for folder in others)), None):
            with atomic(cache / path) as copy:
                shutil.copyfile(at_hand, copy)
        else:
            log.info("Downloading Stanza's %s", path)
            fields = {"resources_version": origin.version, "lang": models.language}
            download(url.format(filename=name, **fields), cache / path, is_whole)
    return cache


def _lacking(folder: Path, models: Models) -> list[str]:
    files = folder / models.language
    return [name for name, md5s in models.md5s.items() if not _is_whole(md5s, files / name)]


def _is_whole(md5s: Sequence[str], path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        md5 = partial(hashlib.md5, usedforsecurity=False)
        return not md5s or hashlib.file_digest(file, md5).hexdigest() in md5s
    return False


def _index(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if isinstance(index := read_json(path), dict):
            return index
    return {}
