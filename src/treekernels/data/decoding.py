"""A user's data file as lines of text."""

import codecs
import logging
import re

from treekernels.utils.compression import reading, streams
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath

log = logging.getLogger(__name__)

# UTF-32's mark begins with UTF-16's. Without a mark, UTF-16 shows in its zero bytes.
_SIGNS = {
    rb"\xff\xfe\0\0|\0\0\xfe\xff": "utf-32",
    rb"\xff\xfe|\xfe\xff": "utf-16",
    rb"([^\0]\0){3}": "utf-16-le",
    rb"(\0[^\0]){3}": "utf-16-be",
}
_LINE_END = re.compile(r"\r\n|\r|\n")


def read_bytes(path: StrPath) -> bytes:
    """The content of the file, or of the only file that is packed in it."""
    contents: list[bytes] = []
    for name, stream in streams(path):
        if contents:
            raise InputError(f"{path}: it holds several files; give one table, as CSV or .xlsx")
        with reading(name):
            contents.append(stream.read())
    return b"".join(contents)


def decode_lines(content: bytes, path: StrPath, encoding: str | None) -> list[str]:
    """Without `encoding` or a sign of UTF-16, a line is UTF-8 or else Windows-1252."""
    encoding = encoding or next((e for sign, e in _SIGNS.items() if re.match(sign, content)), None)
    if b"\0" in content and not encoding:
        raise InputError(f"{path}: not a text file; save it as CSV or .xlsx")
    if encoding:
        lines = _LINE_END.split(_decode(content, path, encoding).removesuffix("\n"))
    else:
        lines = _mostly_utf8(content.removeprefix(codecs.BOM_UTF8).splitlines(), path)
    return [line.lstrip("\ufeff") for line in lines]  # files that were joined have several marks


def _decode(content: bytes, path: StrPath, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except LookupError:
        raise InputError(f"there is no encoding called {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(f"{path}, line {line}: not {encoding} text") from None


def _mostly_utf8(lines: list[bytes], path: StrPath) -> list[str]:
    texts, told = [], False
    for number, line in enumerate(lines, 1):
        try:
            texts.append(line.decode())
        except UnicodeDecodeError as error:
            place, hint = f"{path}, line {number}", "name the encoding (--encoding)"
            texts.append(text := line.decode("cp1252", "replace"))
            if "\ufffd" in text:
                raise InputError(f"{place}: neither UTF-8 nor Windows-1252; {hint}") from None
            if not told:
                read = text[max(error.start - 15, 0) : error.start + 15]
                log.warning("%s: read as Windows-1252, %r. If that is wrong, %s", place, read, hint)
                told = True
    return texts
