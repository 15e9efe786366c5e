"""Downloading the inputs that a config names, and unpacking each into a folder."""

import hashlib
import logging
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from treekernels.data import nltk_data
from treekernels.utils.downloads import cache_folder, fetch_unpacked, made_once
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath, atomic, digest, link_or_copy
from treekernels.utils.streams import extract_all, members

log = logging.getLogger(__name__)

Sources = Sequence[Mapping[str, str]]

_VERSION = 1  # of the unpackers' results; a change to any of them needs a new one


def unpacked_input(name: str, *, sha256: str, sources: Sources, unpack: str) -> Path:
    """Return the input's folder in the user's cache, downloading and unpacking it if needed."""

    def make(folder: Path) -> None:
        fetch_unpacked(name, folder, _UNPACKERS[unpack], sha256=sha256, sources=sources)
        for file in filter(Path.is_file, folder.rglob("*")):
            file.chmod(file.stat().st_mode & 0o444)  # an edit would reach all its links

    return made_once(_cached(sha256, unpack), make)


def unpack_input(name: str, target: StrPath, *, sha256: str, sources: Sources, unpack: str) -> None:
    """Put the input's files in the folder `target`, as hard links into the cache if possible."""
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


# SHA-256 of SemEval 2012's files STS.input and STS.gs for MSRvid.
ORIGINALS = {
    "train": (
        "06e8689cf0eba38a45475021bd50be3d06c543304533eeac526f9b58ce91fc29",
        "00d4118c99db24ec70d84c61aefdd0b7c91a7961ddab0cecdbde3d48d6a750a6",
    ),
    "test": (
        "476d14034a241f71b832e4ae557dd6cdbe265b57c915570a2583f93b4456948d",
        "9c6096c6bcfb0144c8bbddb00900ca9198c88498630cd0c8f08d18365f1d7150",
    ),
}


def _sha256_of_lines(lines: list[bytes]) -> str:
    return hashlib.sha256(b"".join(line + b"\n" for line in lines)).hexdigest()


def unpack_msrvid(archive: Path, folder: Path) -> None:
    """Rebuild SemEval 2012's MSRvid pairs from the STS Benchmark, which contains them all.

    A line of msrvid_train.tsv and msrvid_test.tsv has the score and the two texts.
    """
    log.info("MSRvid is Microsoft Research's data; its terms of use apply to you.")
    files = members(archive, re.compile(r"(^|/)sts-(train|dev|test)\.csv$").search)
    rows = [line.split(b"\t") for _, content in files for line in content.splitlines()]
    for split, originals in ORIGINALS.items():
        pairs = [row for row in rows if row[1:3] == [b"MSRvid", f"2012{split}".encode()]]
        pairs.sort(key=lambda row: int(row[3]))
        texts, scores = [b"\t".join(row[5:7]) for row in pairs], [row[4] for row in pairs]
        if (_sha256_of_lines(texts), _sha256_of_lines(scores)) != originals:
            raise InputError(f"its MSRvid {split} pairs differ from those of SemEval 2012")
        lines = (b"\t".join(row[4:7]) + b"\n" for row in pairs)
        (folder / f"msrvid_{split}.tsv").write_bytes(b"".join(lines))


_UNPACKERS = {"nltk": nltk_data.unpack, "msrvid": unpack_msrvid, "all": extract_all}
