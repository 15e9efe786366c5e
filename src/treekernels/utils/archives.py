"""Reading wheels, conda packages, zip files and tar files for their data, in one pass."""

import bz2
import io
import tarfile
import zipfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal, NamedTuple

import zstandard

from treekernels.utils.errors import InputError
from treekernels.utils.progress import progress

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


def _tar_members(
    file: IO[bytes], wanted: Callable[[str], Any], mode: Literal["r|*", "r:"] = "r|*"
) -> Iterator[Member]:
    with tarfile.open(fileobj=file, mode=mode) as archive:
        for member in archive:
            if member.isfile() and wanted(member.name) and (data := archive.extractfile(member)):
                yield member.name, data.read()


class Span(NamedTuple):
    """Whole members of a .tar.bz2, within a run of bzip2's blocks, which start at any bit."""

    first_bit: int
    end_bit: int
    skip: int  # unpacked bytes before the first member
    size: int


def members_in(
    archive: Path, spans: Sequence[Span], wanted: Callable[[str], Any], threads: int
) -> Iterator[Member]:
    """As `members`, but unpacking only these spans. The archive's checksum must vouch for them."""
    with ThreadPoolExecutor(threads) as pool:
        ahead = deque(pool.submit(_unpack, archive, span) for span in spans[:threads])
        for following in progress(range(threads, threads + len(spans)), "Unpacking"):
            tar = ahead.popleft().result()
            if following < len(spans):  # not all at once, to bound the memory
                ahead.append(pool.submit(_unpack, archive, spans[following]))
            yield from _tar_members(tar, wanted, "r:")


def _unpack(archive: Path, span: Span) -> IO[bytes]:
    """Blocks do not depend on each other: behind the file's header they make a new stream."""
    start, shift = divmod(span.first_bit, 8)
    with archive.open("rb") as file:
        header = file.read(4)
        file.seek(start)
        # A few bytes more, since `decompress` returns early once its input is used up.
        packed = file.read(span.end_bit // 8 + 5 - start)
    aligned = (int.from_bytes(packed) << shift).to_bytes(len(packed) + 1)[1:-1]
    stream = bz2.BZ2Decompressor()
    stream.decompress(header + aligned, span.skip)
    return io.BytesIO(stream.decompress(b"", span.size))


def extract_all(archive: Path, folder: Path) -> None:
    for name, content in members(archive, lambda _: True):
        relative = PurePosixPath(name)
        if relative.is_absolute() or ".." in relative.parts:
            raise InputError(f"its member {name!r} points outside the archive")
        (folder / relative).parent.mkdir(parents=True, exist_ok=True)
        (folder / relative).write_bytes(content)
