"""The one place where bytes become text."""

import codecs
import logging
import re
from collections.abc import Iterable, Iterator
from io import TextIOWrapper

from treekernels.utils.compression import streams
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath

log = logging.getLogger(__name__)

_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]


def wide_encoding(data: bytes) -> str | None:
    """Name the kind of UTF-16 or UTF-32 that the bytes are in, if any."""
    marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not marked and b"\0" not in data:
        return None
    from charset_normalizer import from_bytes

    # Tables and brackets are unlike prose, so no threshold. Any bytes then pass for Chinese, so
    # without a byte order mark the text must begin in Latin letters.
    for match in from_bytes(data, cp_isolation=_WIDE, threshold=float("inf")):
        if match.bom or re.match("[\1-\xff]{3}", str(match)):
            return match.encoding.replace("_", "-")
    return "utf-16" if marked else None  # damaged, and decoding it will say where


def decode_mixed(piece: bytes, errors: str) -> tuple[str, int | None]:
    """Decode a line or a word as UTF-8, or else as Windows-1252; real files mix the two.

    Also return the index of the first byte that is not UTF-8.
    """
    try:
        return piece.decode(), None
    except UnicodeDecodeError as error:
        return piece.decode("cp1252", errors), error.start


def read_lines(path: StrPath, encoding: str | None = None) -> list[str]:
    """Read a user's text file, which may be compressed or alone in an archive."""
    content = b""
    for index, (_, stream) in enumerate(streams(path)):
        if index:
            raise InputError(f"{path}: it holds several files; give one table, as CSV or .xlsx")
        content = stream.read()
    if encoding := encoding or wide_encoding(content):
        lines = re.split(r"\r\n|\r|\n", _decode(content, path, encoding).removesuffix("\n"))
    elif b"\0" in content:
        raise InputError(f"{path}: not a text file; save it as CSV or .xlsx")
    else:
        lines = list(_mixed_lines(content.removeprefix(codecs.BOM_UTF8), path))
    return [line.lstrip("\ufeff") for line in lines]  # files that were joined have several marks


def _decode(content: bytes, path: StrPath, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except LookupError:
        raise InputError(f"there is no encoding called {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(f"{path}, line {line}: not {encoding} text") from None


def _mixed_lines(content: bytes, path: StrPath) -> Iterator[str]:
    warned = False
    for number, line in enumerate(content.splitlines(), 1):
        text, at = decode_mixed(line, "replace")
        if at is not None:
            place, hint = f"{path}, line {number}", "name the encoding (--encoding)"
            if "\ufffd" in text:
                raise InputError(f"{place}: neither UTF-8 nor Windows-1252; {hint}")
            if not warned:
                read, warned = text[max(at - 15, 0) : at + 15], True
                log.warning("%s: read as Windows-1252, %r. If that is wrong, %s", place, read, hint)
        yield text


def numbered(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield (line number, text) for the lines that are not blank."""
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def numbered_lines(path: StrPath) -> Iterator[tuple[int, str]]:
    """Stream the numbered lines of a file whose format prescribes UTF-8. It may be compressed."""
    for name, stream in streams(path):
        # Bad bytes are let through here so that the error can name their line.
        for number, line in numbered(TextIOWrapper(stream, "utf-8-sig", "surrogateescape")):
            if "\0" in line or not line.isascii() and re.search("[\udc80-\udcff]", line):
                raise InputError(f"{name}, line {number}: not UTF-8 text")
            yield number, line.rstrip("\n")
