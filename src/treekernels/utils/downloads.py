"""Downloading a file with a known checksum into the cache, from the first source that has it."""

import logging
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from treekernels.utils.environment import cache_folder, require_online
from treekernels.utils.errors import InputError, SetupError, located
from treekernels.utils.files import StrPath, atomic, sha256, writing
from treekernels.utils.progress import progress, step

log = logging.getLogger(__name__)

TIMEOUT = (20, 300)  # seconds to connect, and to wait for more bytes
RETRIES = 2

MIRROR = "CONDA_CHANNEL_ALIAS"  # conda's own setting
CERTIFICATES = "SSL_CERT_FILE"  # which the Hugging Face hub's client reads too
_OF_REQUESTS = "REQUESTS_CA_BUNDLE"


def certificate_fault(error: object, variable: str = CERTIFICATES) -> str:
    """Give the cause and the way out if an error is about a server's certificate, or else ""."""
    return ("certificate verify failed" in str(error)) * (
        f"the server's certificate is not trusted; if a proxy inspects TLS, set ${variable} to a "
        "file with its certificate"
    )


def _certificates() -> str:
    """Name the variable that our own downloads follow. requests by itself knows only its own."""
    return _OF_REQUESTS if os.environ.get(_OF_REQUESTS) else CERTIFICATES


def made_once(folder: Path, make: Callable[[Path], None]) -> Path:
    """Call `make` if the folder is missing, under a lock so that only one process does."""
    if not os.access(folder, os.F_OK):  # `exists` would raise in a folder that is not ours
        from filelock import FileLock

        with writing(folder), step(f"Waiting for another process to make {folder.name}"):
            held = FileLock(f"{folder}.lock").acquire()
        with held:
            if not folder.exists():
                make(folder)
    return folder


@step("Fetching")
def fetch(name: str, checksum: str, sources: Sequence[Mapping[str, str]]) -> Path:
    """Return a local file with that SHA-256: from the user's cache, or else from a source.

    A source has one of the keys `path`, `url`, `conda` and `pypi`, and its own `sha256` if it
    is another archive with the same content.
    """
    checksums = [source.get("sha256", checksum) for source in sources]
    for expected in checksums:
        cached = cache_folder() / expected
        if os.access(cached, os.R_OK) and cached.is_file() and sha256(cached) == expected:
            return cached
    failures, fault, tried_network = [], None, False
    for source, expected in zip(sources, checksums, strict=True):
        [(kind, where)] = (item for item in source.items() if item[0] != "sha256")
        try:
            if kind == "path":
                return _verified(Path(where).expanduser(), expected)
            require_online(name)
            with atomic(cache_folder() / expected) as partial:
                log.info("Downloading %s (%s: %s)", name, kind, where)
                tried_network = True
                _DOWNLOADERS[kind](where, partial)
                _verified(partial, expected)
            return cache_folder() / expected
        except SetupError as error:  # a later source may be a path, which needs no download
            fault = error
        except (InputError, OSError) as error:
            failures.append(f"{kind} {where}: {getattr(error, 'strerror', None) or error}")
    advice = "check the network and its proxy, and try again, or " * tried_network
    if tried_network and any("conda" in source for source in sources):
        advice += f"set ${MIRROR} to your site's conda mirror, or "
    raise fault or SetupError(
        f"could not get {name}. {'; '.join(failures)}. Next, {advice}put a copy of the file at "
        f"{cache_folder() / (checksums or [checksum])[0]}"
    )


def fetch_unpacked(
    name: str,
    target: StrPath,
    unpack: Callable[[Path, Path], None],
    *,
    sha256: str,
    sources: Sequence[Mapping[str, str]],
) -> None:
    """Fetch an archive, and make the folder `target` atomically with `unpack(archive, folder)`."""
    archive = fetch(name, sha256, sources)
    with atomic(target) as folder, located(f"the input {name} ({archive})"), step("Unpacking"):
        folder.mkdir()
        unpack(archive, folder)


def _verified(path: Path, expected: str) -> Path:
    if (found := sha256(path)) != expected:
        raise InputError(f"wrong checksum, expected sha256 {expected} but got {found}")
    return path


@step("Downloading")
def from_url(url: str, target: Path) -> None:
    """Download a URL to `target`, trying again after a passing fault."""
    import pooch
    import requests

    def check_status(response: requests.Response, **_: object) -> None:
        if (status := response.status_code) >= 400:
            # pooch tries again after the errors of requests, and after no other OSError.
            error = requests.HTTPError if status >= 500 or status in (408, 429) else OSError
            raise error(f"the server answered {status} {response.reason}")

    pooch.get_logger().setLevel(logging.WARNING)
    store = pooch.Pooch(target.parent, "", {"file": None}, {"file": url}, RETRIES)
    with progress(None, "Downloading", unit="B", unit_scale=True) as bar:
        downloader = pooch.HTTPDownloader(
            bar,
            chunk_size=1 << 20,
            timeout=TIMEOUT,
            verify=os.environ.get(_certificates()) or True,
            headers={"Accept-Encoding": "identity"},  # a checksum is of the compressed file
            hooks={"response": check_status},
        )
        try:
            file = Path(store.fetch("file", downloader=downloader))
        except requests.HTTPError:
            raise
        except requests.exceptions.ChunkedEncodingError:
            raise InputError("the download broke off") from None
        except requests.RequestException as error:
            unreached = f"the server could not be reached ({type(error).__name__})"
            raise InputError(certificate_fault(error, _certificates()) or unreached) from None
    target.touch()
    shutil.copymode(target, file)  # pooch's file is private, but a group may share the cache
    file.replace(target)


def _from_conda(package: str, target: Path) -> None:
    """Download the package that is named as channel/platform/file."""
    # Its Gateway could find the file name, but aborts Python at exit.
    from rattler import Channel, ChannelConfig

    channel, platform, file = package.rsplit("/", 2)
    mirror = os.environ.get(MIRROR)
    if mirror and not mirror.startswith(("https://", "http://")):
        raise InputError(f"${MIRROR} must start with https:// or http://")
    config = ChannelConfig(f"{mirror.rstrip('/')}/") if mirror else ChannelConfig()
    from_url(f"{Channel(channel, config).base_url}{platform}/{file}", target)


@step("Downloading")
def _from_pypi(requirement: str, target: Path) -> None:
    """Download a wheel, so that nothing is built or run. pip knows the user's index and proxy."""
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        options = ["--no-deps", "--no-input", "--only-binary=:all:", f"--dest={folder}"]
        command = [sys.executable, "-m", "pip", "download", *options, "--", requirement]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode:
            errors = [line for line in result.stderr.splitlines() if line.startswith("ERROR: ")]
            last = (errors or [result.stderr.strip()])[-1].removeprefix("ERROR: ")
            raise InputError(certificate_fault(result.stderr, "PIP_CERT") or last)
        next(Path(folder).iterdir()).rename(target)


_DOWNLOADERS = {"url": from_url, "conda": _from_conda, "pypi": _from_pypi}
