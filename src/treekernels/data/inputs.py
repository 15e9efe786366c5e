"""An input of the config: fetched, checked and unpacked into a folder."""

import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from treekernels.data import msrvid, nltk_data
from treekernels.utils.compression import extract_all
from treekernels.utils.digests import digest
from treekernels.utils.downloads import cache_folder, fetch_unpacked, made_once
from treekernels.utils.files import StrPath, atomic, link_or_copy

Sources = Sequence[Mapping[str, str]]

_UNPACKERS = {"nltk": nltk_data.unpack, "msrvid": msrvid.unpack, "all": extract_all}
_VERSION = 1  # of the unpackers' results; a change to any of them needs a new one


def unpacked_input(name: str, *, sha256: str, sources: Sources, unpack: str) -> Path:
    """Return the input's folder in the user's cache."""

    def make(folder: Path) -> None:
        fetch_unpacked(name, folder, _UNPACKERS[unpack], sha256=sha256, sources=sources)
        for file in filter(Path.is_file, folder.rglob("*")):
            file.chmod(file.stat().st_mode & 0o444)  # an edit would reach all its links

    return made_once(_cached(sha256, unpack), make)


def unpack_input(name: str, target: StrPath, *, sha256: str, sources: Sources, unpack: str) -> None:
    """Make the folder `target`, whole or not at all, of hard links into the cache or of copies."""
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
    # A whole archive is quick to extract again, and large to keep twice.
    keep = unpack != "all" and os.access(cache_folder(), os.W_OK)
    if keep or _cached(sha256, unpack).exists():
        cached = unpacked_input(name, sha256=sha256, sources=sources, unpack=unpack)
        with atomic(target) as folder:
            shutil.copytree(cached, folder, copy_function=link_or_copy)
    else:
        fetch_unpacked(name, target, _UNPACKERS[unpack], sha256=sha256, sources=sources)


def _cached(sha256: str, unpack: str) -> Path:
    return cache_folder() / f"input-{digest([sha256, unpack, _VERSION])}"
