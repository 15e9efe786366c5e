"""The one place where bytes become text."""

import codecs
import logging
import re
from collections.abc import Iterable, Iterator
from io import IncrementalNewlineDecoder
from typing import IO, Any

from treekernels.utils.compression import streams
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath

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
