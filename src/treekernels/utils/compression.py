"""Reading compressed files and archives, recognised by their first bytes and not by their name."""

import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedReader, RawIOBase
from pathlib import Path, PurePosixPath
from typing import Any

from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.progress import progress

HEAD = 1 << 16  # bytes that `peek` shows of a new stream

_COMPRESSED = rb"\x1f\x8b|BZh\d(1AY&SY|\x17rE8P\x90)|\xfd7zXZ\0|\x28\xb5\x2f\xfd"
_ZIP, _TAR = rb"PK(\x03\x04|\x05\x06)", rb"(?s).{257}ustar[\0 ]"
_REFUSED = {rb"7z\xbc\xaf": "7-Zip", rb"Rar!\x1a": "RAR"}

Stream = tuple[str, BufferedReader]  # a name for messages, and the content


@contextmanager
def reading(name: StrPath, faults: type[Exception] = OSError) -> Iterator[None]:
    """Turn a missing, damaged or truncated file into an InputError.

    Decompressing needs `Exception` as its `faults`: the libraries' errors share no narrower base.
    """
    try:
        yield
    except InputError:
        raise
    except faults as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


class _Guarded(RawIOBase):
    """A stream whose faults are InputErrors. It has no `name`, which xopen would go by."""

    def __init__(self, name: str, file: Any) -> None:
        self._name, self._file = name, file

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True  # for zipfile; where it is not so, `seek` fails

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        with reading(self._name, Exception):
            return self._file.readinto(buffer)


def is_compressed(path: StrPath) -> bool:
    with reading(path), Path(path).open("rb") as file:
        return bool(re.match(b"|".join([_COMPRESSED, _ZIP]), file.read(16)))


def streams(path: StrPath) -> Iterator[Stream]:
    """Yield the file, or each file in a zip or tar archive, decompressed.

    Read a stream before taking the next.
    """
    with reading(path), Path(path).open("rb") as file:
        yield from streams_in(str(path), file)


def streams_in(name: str, file: Any) -> Iterator[Stream]:
    """The same for an open file."""
    with reading(name, Exception):
        yield from _streams(name, file)


def _streams(name: str, file: Any) -> Iterator[Stream]:
    head = (stream := _decompressed(name, file)).peek()
    for magic, kind in _REFUSED.items():
        if re.match(magic, head):
            raise InputError(f"{name}: a {kind} archive; unpack it, or use gzip, bzip2, xz or zip")
    if not re.match(_ZIP, head) and not re.match(_TAR, head):
        yield name, stream
        return
    # macOS adds .DS_Store and ._NAME
    for member, content in _walk(name, stream, lambda member: Path(member).name[:1] != "."):
        yield from _streams(f"{name}:{member}", content)


def _decompressed(name: str, file: Any) -> Any:
    while re.match(_COMPRESSED, (stream := BufferedReader(_Guarded(name, file), HEAD)).peek()):
        from xopen import xopen

        file = xopen(stream, "rb", threads=0)
    return stream


def _walk(name: str, file: Any, wanted: Callable[[str], Any]) -> Iterator[tuple[str, Any]]:
    """Yield the name and the open content of each wanted regular file of a zip or tar archive."""
    if re.match(_ZIP, file.peek()):
        with zipfile.ZipFile(file) as zipped:
            for member in zipped.namelist():
                if not member.endswith("/") and wanted(member):
                    try:
                        content = zipped.open(member)
                    except RuntimeError as error:  # a password, or a method that Python lacks
                        raise InputError(f"{name}: {error}; unpack it first") from None
                    yield member, content
    else:
        with tarfile.open(fileobj=file, mode="r|") as tar:
            for entry in tar:
                if entry.isfile() and wanted(entry.name):
                    yield entry.name, tar.extractfile(entry)


def members(file: Any, wanted: Callable[[str], Any]) -> Iterator[tuple[str, bytes]]:
    """Yield the name and bytes of each wanted file of an open zip, tar, wheel or conda package."""
    fault = "not a whole zip, tar or conda archive"
    is_payload = re.compile(r"pkg-.*\.tar\.zst").fullmatch  # holds a .conda package's files
    with reading(fault, Exception):
        found = _walk(fault, _decompressed(fault, file), lambda n: is_payload(n) or wanted(n))
        for name, content in found:
            if is_payload(name):
                yield from members(content, wanted)
            else:
                yield name, content.read()


def extract_all(archive: Path, folder: Path) -> None:
    with archive.open("rb") as file:
        for name, content in progress(members(file, bool), "Unpacking", unit=" files"):
            relative = PurePosixPath(name)
            if relative.is_absolute() or ".." in relative.parts:
                raise InputError(f"its member {name!r} points outside the archive")
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            (folder / relative).write_bytes(content)
