"""Reading wheels, conda packages, zip files and tar files for their data, in one pass."""

import tarfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

import zstandard

from treekernels.errors import InputError
from treekernels.runtime import progress

Member = tuple[str, bytes]


def members(archive: Path, wanted: Callable[[str], Any]) -> Iterator[Member]:
    """Yield (name, content) for each regular file whose name is wanted."""
    try:
        with archive.open("rb") as file:
            if file.read(2) == b"PK":
                yield from _zip_members(file, wanted)
            else:
                file.seek(0)
                size = archive.stat().st_size
                with progress(None, "Unpacking", total=size, unit="B", unit_scale=True) as bar:
                    for member in _tar_members(file, wanted):
                        bar.update(file.tell() - bar.n)
                        yield member
    except (tarfile.TarError, zipfile.BadZipFile, zstandard.ZstdError, EOFError) as error:
        raise InputError(f"not a whole zip, tar or conda archive ({error})") from None


def _zip_members(file: IO[bytes], wanted: Callable[[str], Any]) -> Iterator[Member]:
    with zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            if name.startswith("pkg-") and name.endswith(".tar.zst"):  # a .conda file's payload
                payload = zstandard.ZstdDecompressor().stream_reader(archive.open(name))
                yield from _tar_members(payload, wanted)
            elif not name.endswith("/") and wanted(name):
                yield name, archive.read(name)


def _tar_members(file: IO[bytes], wanted: Callable[[str], Any]) -> Iterator[Member]:
    with tarfile.open(fileobj=file, mode="r|*") as archive:
        for member in archive:
            if member.isfile() and wanted(member.name) and (data := archive.extractfile(member)):
                yield member.name, data.read()


def extract_all(archive: Path, folder: Path) -> None:
    for name, content in members(archive, lambda _: True):
        relative = PurePosixPath(name)
        if relative.is_absolute() or ".." in relative.parts:
            raise InputError(f"its member {name!r} points outside the archive")
        (folder / relative).parent.mkdir(parents=True, exist_ok=True)
        (folder / relative).write_bytes(content)
