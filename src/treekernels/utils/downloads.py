"""Getting a file with a known checksum from the first source that has it."""

import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import platformdirs
import requests

from treekernels.utils.digests import sha256
from treekernels.utils.errors import InputError
from treekernels.utils.files import atomic
from treekernels.utils.progress import progress

log = logging.getLogger(__name__)

TIMEOUT = (20, 300)  # seconds to connect, and to wait for more bytes


def cache_folder() -> Path:
    return Path(os.environ.get("TREEKERNELS_CACHE") or platformdirs.user_cache_dir("treekernels"))


def fetch(name: str, checksum: str, sources: Sequence[Mapping[str, str]]) -> Path:
    """Return a local file with that SHA-256: from the user's cache, or else from a source.

    A source has one of the keys `path`, `url`, `conda` and `pypi`, and its own `sha256` if it
    is another archive with the same content.
    """
    checksums = [source.get("sha256", checksum) for source in sources]
    for expected in checksums:
        cached = cache_folder() / expected
        if cached.is_file() and sha256(cached) == expected:
            return cached
    failures = []
    for source, expected in zip(sources, checksums, strict=True):
        [(kind, where)] = (item for item in source.items() if item[0] != "sha256")
        try:
            if kind == "path":
                return _verified(Path(where).expanduser(), expected)
            log.info("Downloading %s (%s: %s)", name, kind, where)
            with atomic(cache_folder() / expected) as partial:
                _DOWNLOADERS[kind](where, partial)
                _verified(partial, expected)
            return cache_folder() / expected
        except (InputError, OSError) as error:
            failures.append(f"{kind} {where}: {_cause(error)}")
    raise InputError(f"could not get {name}. " + "; ".join(failures))


def _verified(path: Path, expected: str) -> Path:
    if (found := sha256(path)) != expected:
        raise InputError(f"wrong checksum, expected sha256 {expected} but got {found}")
    return path


def _cause(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the download broke off"
    if isinstance(error, requests.RequestException):
        return f"the server could not be reached ({type(error).__name__})"
    return getattr(error, "strerror", None) or str(error)


def _from_url(url: str, target: Path) -> None:
    # Ask for the bytes as they are: a checksum is of the compressed file.
    headers = {"Accept-Encoding": "identity"}
    with requests.get(url, stream=True, timeout=TIMEOUT, headers=headers) as response:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0)) or None
        with (
            target.open("wb") as file,
            progress(None, "Downloading", total=size, unit="B", unit_scale=True) as bar,
        ):
            for chunk in response.iter_content(1 << 20):
                bar.update(file.write(chunk))


def _from_conda(package: str, target: Path) -> None:
    """`package` is channel/platform/file name."""
    from rattler import Channel  # its Gateway could find the file name, but aborts Python at exit

    channel, platform, file = package.rsplit("/", 2)
    _from_url(f"{Channel(channel).base_url}{platform}/{file}", target)


def _from_pypi(requirement: str, target: Path) -> None:
    """Only a wheel, so nothing is built or run. pip knows the user's index and proxy."""
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        options = ["--no-deps", "--no-input", "--only-binary=:all:", f"--dest={folder}"]
        command = [sys.executable, "-m", "pip", "download", *options, "--", requirement]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode:
            errors = [line for line in result.stderr.splitlines() if line.startswith("ERROR: ")]
            raise InputError((errors or [result.stderr.strip()])[-1].removeprefix("ERROR: "))
        next(Path(folder).iterdir()).rename(target)


_DOWNLOADERS = {"url": _from_url, "conda": _from_conda, "pypi": _from_pypi}
