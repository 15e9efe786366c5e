"""Reading files as bytes or as lines of text, through any compression or archive."""

import codecs
import logging
import re
import tarfile
import zipfile
from bz2 import BZ2File
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader, IncrementalNewlineDecoder, RawIOBase
from pathlib import Path, PurePosixPath
from typing import IO, Any

from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.progress import progress
from treekernels.utils.threads import usable_threads

log = logging.getLogger(__name__)

HEAD = 1 << 16  # bytes that `peek` shows of a new stream
MAX_LINE = 20_000_000  # characters

_BLOCK = 1 << 16  # bytes that are decoded at a time
# Among all of chardet's code pages, an English text with one ½ or £ passes for a rare one.
_DETECTED = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be "
    "cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp874 mac-roman mac-cyrillic koi8-r "
    "cp1257 cp866 koi8-u iso8859-2 iso8859-5 iso8859-7 cp932 euc-jp gb18030 big5 cp949"
)
_ADVICE = "save it as UTF-8, or name its encoding with --encoding (encoding)"
_BINARY = "a NUL byte, so not a text file; unpack it, or save it as CSV"
_NO_ARCHIVE = "not a whole zip, tar or conda archive"

Stream = tuple[str, BufferedReader]  # a name for messages, and the content
Wanted = Callable[[str], Any]  # whether to take the archive's member of this name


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


def streams(path: StrPath) -> Iterator[Stream]:
    """Yield the file, or each file in a zip or tar archive, decompressed.

    Read a stream before taking the next.
    """
    with reading(path), Path(path).open("rb") as file:
        yield from streams_in(str(path), file)


def streams_in(name: str, file: Any) -> Iterator[Stream]:
    """Yield an open file, or each file in it if it is an archive, decompressed."""
    with reading(name, Exception):
        stream = _decompressed(name, file)
        if not _is_zip(stream) and not _is_tar(stream):
            yield name, stream
            return
        # macOS adds .DS_Store and ._NAME
        for member, content in _walk(name, stream, lambda member: Path(member).name[:1] != "."):
            yield from streams_in(f"{name}:{member}", content)


def is_compressed(path: StrPath) -> bool:
    with reading(path), Path(path).open("rb") as file:
        stream = _buffered(str(path), file)
        return _is_zip(stream) or _xopen(stream) is not stream


def members(archive: Path, wanted: Wanted) -> Iterator[tuple[str, bytes]]:
    """Yield the name and bytes of each wanted file of a zip, tar, wheel or conda package."""
    with reading(_NO_ARCHIVE, Exception), archive.open("rb") as file:
        if isinstance(_xopen(stream := _buffered(_NO_ARCHIVE, file)), BZ2File):
            import indexed_bzip2  # Python's own reader has one thread, and is several times slower

            with indexed_bzip2.open(str(archive), usable_threads(None)) as tar:
                yield from _members(tar, wanted)
        else:
            yield from _members(stream, wanted)


def extract_all(archive: Path, folder: Path) -> None:
    for name, content in progress(members(archive, bool), "Unpacking", unit=" files"):
        relative = PurePosixPath(name)
        if relative.is_absolute() or ".." in relative.parts:
            raise InputError(f"its member {name!r} points outside the archive")
        (folder / relative).parent.mkdir(parents=True, exist_ok=True)
        (folder / relative).write_bytes(content)


def _members(file: Any, wanted: Wanted) -> Iterator[tuple[str, bytes]]:
    is_payload = re.compile(r"pkg-.*\.tar\.zst").fullmatch  # holds a .conda package's files
    stream = _decompressed(_NO_ARCHIVE, file)
    for name, content in _walk(_NO_ARCHIVE, stream, lambda n: is_payload(n) or wanted(n)):
        if is_payload(name):
            yield from _members(content, wanted)
        else:
            yield name, content.read()


def _walk(name: str, stream: BufferedReader, wanted: Wanted) -> Iterator[tuple[str, Any]]:
    """Yield the name and the open content of each wanted regular file of a zip or tar archive."""
    if _is_zip(stream):
        with zipfile.ZipFile(stream) as zipped:
            for member in zipped.namelist():
                if not member.endswith("/") and wanted(member):
                    try:
                        content = zipped.open(member)
                    except RuntimeError as error:  # a password, or a method that Python lacks
                        raise InputError(f"{name}: {error}; unpack it first") from None
                    yield member, content
    else:
        with tarfile.open(fileobj=stream, mode="r|") as tar:
            for entry in tar:
                if entry.isfile() and wanted(entry.name):
                    yield entry.name, tar.extractfile(entry)


def _is_zip(stream: BufferedReader) -> bool:
    """`zipfile.is_zipfile` would seek the end, and so decompress all of a stream."""
    return stream.peek().startswith((b"PK\3\4", b"PK\5\6"))


def _is_tar(stream: BufferedReader) -> bool:
    try:
        return bool(tarfile.TarInfo.frombuf(stream.peek()[: tarfile.BLOCKSIZE], "utf-8", "replace"))
    except tarfile.HeaderError:
        return False


def _decompressed(name: str, file: Any) -> BufferedReader:
    """Undo each layer of compression."""
    while (file := _xopen(stream := _buffered(name, file))) is not stream:
        pass
    return stream


def _xopen(stream: BufferedReader) -> Any:
    """A decompressor for the stream, or the stream itself if it is not compressed."""
    from xopen import xopen

    return xopen(stream, "rb", threads=0)


def _buffered(name: str, file: Any) -> BufferedReader:
    return BufferedReader(_Guarded(name, file), HEAD)


class _Guarded(RawIOBase):
    """A stream whose faults are InputErrors. It has no `name`, so xopen goes by its content."""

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


def numbered_lines(path: StrPath, encoding: str | None = "UTF-8") -> Iterator[tuple[int, str]]:
    """Stream a file's numbered lines, through any compression. An encoding of None is detected."""
    for name, stream in streams(path):
        yield from numbered(lines_in(text_blocks(name, stream, encoding)))


def lines_in(blocks: Iterable[str]) -> Iterator[str]:
    return (line for block in blocks for line in block[:-1].split("\n"))


def numbered(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield (line number, text) for the lines that are not blank."""
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def text_blocks(
    name: str, stream: IO[bytes], encoding: str | None = None, lone_cr: str = "\n"
) -> Iterator[str]:
    """Decode the stream, and yield many whole lines at a time, each ending in a line feed.

    A carriage return that has no line feed after it becomes `lone_cr`.
    """
    line, rest = 1, [""]  # the pieces of the line that has not ended
    try:
        for text in _decoded(name, stream, encoding):
            text = text.replace("\r\n", "\n").replace("\r", lone_cr)
            if sum(map(len, rest)) + len(text.partition("\n")[0]) > MAX_LINE:
                raise UnicodeError(f"more than {MAX_LINE:,} characters; put each row on a line")
            lines, end, last = text.rpartition("\n")
            if end:
                whole, rest = "".join([*rest, lines, end]), []
                line += whole.count("\n")
                yield _without_boms(whole)
            rest.append(last)
    except UnicodeError as error:
        raise InputError(f"{name}, line {line}: {error}") from None
    if any(rest):
        yield _without_boms("".join(rest) + "\n")


def _decoded(name: str, stream: IO[bytes], given: str | None) -> Iterator[str]:
    """Yield the text in pieces, up to any fault, and then raise that as a UnicodeError."""
    try:
        "".encode(given or "ascii")
    except (LookupError, ValueError):
        raise InputError(f"no encoding is called {given!r}; some are utf-8 and cp1251") from None
    encoding, decoder = given, codecs.getincrementaldecoder(given or "ascii")()
    newlines, more = IncrementalNewlineDecoder(None, translate=False), True
    while more:
        more, fault = bool(block := stream.read(_BLOCK)), ""
        # Plain ASCII says nothing of the encoding, so the sample starts where that ends.
        if not encoding and (b"\0" in block or not block.isascii()):
            encoding = _detect_encoding(name, block := block + stream.read(HEAD + 1))
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = decoder.decode(block, final=not more)
        except UnicodeDecodeError as error:
            text = error.object[: error.start].decode(error.encoding, "replace")
            fault = f"not {encoding} text" + f"; {_ADVICE}" * (not given)
        text, nul, _ = text.partition("\0")
        if nul or fault and b"\0" in block and encoding == "utf-8":
            fault = f"not {given} text" if given else _BINARY
        yield newlines.decode(text, final=bool(fault) or not more)
        if fault:
            raise UnicodeError(fault)


def guess_encoding(sample: bytes) -> str:
    """Name the likeliest encoding of some bytes, among those that people's files have."""
    import chardet

    # A byte beyond max_bytes tells chardet that the sample may end inside a character.
    options: dict[str, Any] = {"include_encodings": _DETECTED.split(), "compat_names": False}
    encoding = chardet.detect(sample, max_bytes=_BLOCK + HEAD, **options)["encoding"]
    return encoding or "utf-8"  # it is binary, and decoding it will say where


def _detect_encoding(name: str, sample: bytes) -> str:
    """Name the sample's encoding. A code page is only a guess, so it gets a notice."""
    encoding = guess_encoding(sample)
    if not encoding.startswith("utf") and not sample.isascii():
        text = sample.decode(encoding, "replace")
        at = next((at for at, character in enumerate(text) if not character.isascii()), 0)
        notice = "%s: read as %s, as in %r. If that is wrong, %s"
        example = text[max(at - 20, text.rfind("\n", 0, at) + 1) : at + 20].splitlines()[0]
        log.warning(notice, name, encoding, example, _ADVICE)
    return encoding


def _without_boms(lines: str) -> str:
    """Remove byte order marks. Files that were joined have one at the start of each."""
    return re.sub("(?m)^\ufeff+", "", lines) if "\ufeff" in lines else lines
