"""Reading compressed files and archives, recognised by their first bytes and not by their name."""

import codecs
import logging
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader, IncrementalNewlineDecoder, RawIOBase
from pathlib import Path, PurePosixPath
from typing import IO, Any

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


# The one place where bytes become text.


log = logging.getLogger(__name__)

MAX_LINE = 20_000_000  # characters

_BLOCK = 1 << 16
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_BEYOND_ASCII = re.compile(rb"[ -~]{0,15}[\x80-\xff]{1,60}[\x80-\xbf]{0,3}[ -~]{0,15}")
_SURELY_UTF8 = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]")
_ADVICE = "save it as UTF-8, or name its encoding with --encoding (encoding)"


def _readings(sample: bytes, encodings: list[str]) -> Any:
    """Among all code pages, one odd byte passes for anything. Tables are unlike prose, too."""
    from charset_normalizer import from_bytes

    return from_bytes(sample, cp_isolation=encodings, threshold=float("inf"))


def wide_encoding(data: bytes) -> str | None:
    """Name the kind of UTF-16 or UTF-32 that the bytes are in, if any."""
    marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Any bytes pass for Chinese, so without a byte order mark the text must begin in Latin letters.
    for match in _readings(data, _WIDE) if marked or b"\0" in data else []:
        if match.bom or re.match("[\1-\xff]{3}", str(match)):
            return match.encoding.replace("_", "-")
    return "utf-16" if marked else None  # damaged, and decoding it will say where


def _narrow_encoding(name: str, data: bytes) -> str:
    """UTF-8 or Windows-1252, as the first characters beyond ASCII show."""
    sample = b"" if b"\0" in data else next(_BEYOND_ASCII.finditer(data))[0]
    found = {match.encoding: str(match) for match in _readings(sample, ["utf_8", "cp1252"])}
    if list(found) != ["cp1252"]:
        return "UTF-8"  # or neither, and decoding it will say where
    notice = "%s: read as Windows-1252, as in %r. If that is wrong, %s"
    log.warning(notice, name, found["cp1252"], _ADVICE)
    return "Windows-1252"


def decode_mixed(piece: bytes, errors: str) -> tuple[str, int | None]:
    """Decode a corpus's word as UTF-8, or else as Windows-1252; text from the web mixes the two.

    Also return the index of the first byte that is not UTF-8.
    """
    try:
        return piece.decode(), None
    except UnicodeDecodeError as error:
        return piece.decode("cp1252", errors), error.start


def text_blocks(name: str, stream: IO[bytes], encoding: str | None = None) -> Iterator[str]:
    """Yield whole lines, many at a time. Each ends in a line feed, whatever it had."""
    line, rest = 1, [""]  # the pieces of the line that has not ended
    try:
        for text in _decoded(name, stream, encoding):
            if sum(map(len, rest)) + len(text.partition("\n")[0]) > MAX_LINE:
                raise UnicodeError(f"more than {MAX_LINE:,} characters; put each row on a line")
            lines, end, last = text.rpartition("\n")
            if end:
                whole, rest = "".join([*rest, lines, end]), []
                line += whole.count("\n")
                yield _without_marks(whole)
            rest.append(last)
    except UnicodeError as error:
        raise InputError(f"{name}, line {line}: {error}") from None
    if any(rest):
        yield _without_marks("".join(rest) + "\n")


def _decoded(name: str, stream: IO[bytes], given: str | None) -> Iterator[str]:
    """Yield the text in pieces. Before a UnicodeError comes all that was good."""
    try:
        "".encode(given or "ascii")
    except (LookupError, ValueError):
        raise InputError(f"no encoding is called {given!r}; some are utf-8 and cp1251") from None
    encoding, decoder = given, codecs.getincrementaldecoder(given or "ascii")()
    newlines, more = IncrementalNewlineDecoder(None, translate=True), True
    while more:
        more, fault = bool(block := stream.read(_BLOCK)), ""
        if not encoding and (b"\0" in block or not block.isascii()):
            block += stream.read(128)  # so that the sample ends with a whole character
            encoding = wide_encoding(block[:4096]) or _narrow_encoding(name, block)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            if not given and encoding == "Windows-1252" and (mixed := _SURELY_UTF8.search(block)):
                raise UnicodeDecodeError(encoding, block, *mixed.span(), "")
            text = decoder.decode(block, final=not more)
        except UnicodeDecodeError as error:
            text = error.object[: error.start].decode(error.encoding, "replace")
            fault = f"not {encoding} text" + f"; {_ADVICE}" * (not given)
        text, nul, _ = text.partition("\0")
        if nul or fault and b"\0" in block and encoding == "UTF-8":
            fault = (
                f"not {given} text" if given else "a NUL byte, so not a text file; save it as CSV"
            )
        yield newlines.decode(text, final=bool(fault) or not more)
        if fault:
            raise UnicodeError(fault)


def _without_marks(lines: str) -> str:
    """Files that were joined have several byte order marks."""
    return re.sub("(?m)^\ufeff+", "", lines) if "\ufeff" in lines else lines


def lines_in(blocks: Iterable[str]) -> Iterator[str]:
    return (line for block in blocks for line in block[:-1].split("\n"))


def numbered(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield (line number, text) for the lines that are not blank."""
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def read_lines(path: StrPath) -> list[str]:
    """Read a user's small text file, which may be compressed."""
    return [line for file in streams(path) for line in lines_in(text_blocks(*file))]


def numbered_lines(path: StrPath) -> Iterator[tuple[int, str]]:
    """Stream the numbered lines of a file whose format prescribes UTF-8. It may be compressed."""
    for name, stream in streams(path):
        yield from numbered(lines_in(text_blocks(name, stream, "UTF-8")))
