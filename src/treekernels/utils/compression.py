"""Opening a file whatever its packing, which is told by its first bytes and not by its name."""

import bz2
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Any

from isal import igzip, isal_zlib

from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath

HEAD = 1 << 16  # bytes that `peek` shows of a new stream

_COMPRESSED: dict[bytes, Any] = {
    rb"\x1f\x8b": igzip.open,  # three times as fast as the standard library
    rb"BZh\d(1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}
_ZIP, _TAR = rb"PK(\x03\x04|\x05\x06)", rb"(?s).{257}ustar[\0 ]"
_REFUSED = {rb"7z\xbc\xaf": "7-Zip", rb"\x28\xb5\x2f\xfd": "Zstandard", rb"Rar!\x1a": "RAR"}
_FAULTS: tuple[Any, ...] = (
    OSError,
    EOFError,
    zlib.error,
    isal_zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
)


def streams(path: StrPath) -> Iterator[tuple[str, BufferedReader]]:
    """Yield (name, content) for the file, or for each file in a zip or tar archive.

    gzip, bzip2 and xz are undone. Read a stream before taking the next, inside `reading(name)`.
    """
    with reading(path), Path(path).open("rb", buffering=HEAD) as file:
        yield from _unpacked(str(path), file)


@contextmanager
def reading(name: StrPath) -> Iterator[None]:
    """Turn a missing, damaged or cut-off file into an InputError."""
    try:
        yield
    except _FAULTS as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


def is_packed(path: StrPath) -> bool:
    with reading(path), Path(path).open("rb") as file:
        head = file.read(16)
    return any(re.match(magic, head) for magic in (*_COMPRESSED, _ZIP))


def _unpacked(name: str, file: Any) -> Iterator[tuple[str, BufferedReader]]:
    head = file.peek(512)
    for magic, opener in _COMPRESSED.items():
        if re.match(magic, head):
            with BufferedReader(opener(file), HEAD) as inner:
                yield from _unpacked(name, inner)
            return
    for magic, kind in _REFUSED.items():
        if re.match(magic, head):
            raise InputError(f"{name}: a {kind} archive; unpack it, or use gzip, bzip2, xz or zip")
    if not re.match(_ZIP, head) and not re.match(_TAR, head):
        yield name, file
        return
    for member, content in _zipped(name, file) if re.match(_ZIP, head) else _tarred(file):
        if not Path(member).name.startswith("."):  # macOS adds .DS_Store and ._NAME
            yield from _unpacked(f"{name}:{member}", BufferedReader(content, HEAD))


def _zipped(name: str, file: Any) -> Iterator[tuple[str, Any]]:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                try:
                    content = archive.open(member.filename)
                except RuntimeError as error:  # a password, or a method that Python lacks
                    raise InputError(f"{name}: {error}; unpack it first") from None
                yield member.filename, content


def _tarred(file: Any) -> Iterator[tuple[str, Any]]:
    with tarfile.open(fileobj=file, mode="r|") as archive:
        for member in archive:
            if member.isfile():
                yield member.name, archive.extractfile(member)
