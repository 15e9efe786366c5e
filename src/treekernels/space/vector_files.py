"""Other tools' files of word vectors: word2vec, GloVe, fastText and KeLP, told apart by content."""

import codecs
import logging
import math
import re
import statistics
from collections.abc import Iterable, Iterator
from io import BufferedReader, TextIOWrapper
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np

from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath
from treekernels.utils.streams import streams

log = logging.getLogger(__name__)

_HEAD_BYTES = 1 << 18  # enough to tell the format and, without a header, the dimension
_MAX_LINE, _MAX_WORD = 1 << 24, 1 << 16  # in bytes
_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")
_HEADER = re.compile(rb"\s*(\d{1,12})[ \t]+([1-9]\d{0,5})\s*")
_KELP_ROW = re.compile(rb"[^\t]*(\t[\w.+ -]*){3}(,[\w.+ -]*+)++\s*")
_NUMBER = re.compile(rb"(?i)[-+]?((\d++\.?\d*+|\.\d++)(e[-+]?\d+)?|nan|inf)")
_WORD_END = re.compile(rb"[!-~]{3} ")  # as a float32 it is 1e-19, which no vector starts with
_NOT_TEXT = re.compile("[\0-\x08\x0e-\x1f\ufffd]")

Lines = Iterable[tuple[str, bytes]]  # each with its place


class _Entry(NamedTuple):
    place: str  # for messages: the file, and the line or the word's number
    word: bytes
    vector: np.ndarray


def read_vectors(path: StrPath) -> tuple[list[str], np.ndarray]:
    """Return the distinct keys in the file's order, and their float32 vectors."""
    names = [name.removeprefix(f"{path}:") for name, _ in streams(path)]
    if len(names) > 1:
        raise InputError(f"{path} holds {len(names)} files ({', '.join(names)}); unpack one")
    for name, stream in streams(path):
        # Overflow gives infinities, which are refused with their line.
        with np.errstate(all="ignore"), BufferedReader(stream, _HEAD_BYTES) as file:
            return _read(name, file)
    raise InputError(f"{path}: an empty archive")


def _read(name: str, file: Any) -> tuple[list[str], np.ndarray]:
    """Tell an open file's format from its first bytes, and read it."""
    if file.peek().startswith(codecs.BOM_UTF8):
        file.read(len(codecs.BOM_UTF8))
    head = file.peek()
    if head.startswith(_FASTTEXT_MODEL):
        raise InputError(f"{name}: a fastText model; use the .vec file that goes with it")
    sample = [line for line in head.splitlines() if line.strip()]
    if not sample:
        raise InputError(f"{name}: no vectors")
    lines = _lines(name, file)

    if any(_KELP_ROW.fullmatch(line) for line in sample[:2]):
        return _collect(name, _kelp_rows(name, lines), strict=True)
    if header := _HEADER.fullmatch(sample[0]):
        words, dim = map(int, header.groups())
        if _is_binary(sample[1:], dim):
            rows = _binary_rows(name, file, dim)
        else:
            rows = _text_rows(islice(lines, 1, None), dim)
        return _collect(name, _counted(rows, words))
    # The commonest count, as the first word may itself end in a number.
    dim = statistics.mode(map(_count_values, sample[:100]))
    if not dim:
        cause = "binary or UTF-16" if b"\0" in head else "no numbers between spaces"
        raise InputError(f"{name}: not word2vec, GloVe, fastText or KeLP vectors ({cause})")
    return _collect(name, _text_rows(lines, dim))


def _count_values(line: bytes) -> int:
    """Count the numbers that end a line, leaving one field for the word."""
    fields = line.split()[:0:-1]
    return next((i for i, field in enumerate(fields) if not _NUMBER.fullmatch(field)), len(fields))


def _is_binary(rows: list[bytes], dim: int) -> bool:
    # Text may have odd bytes in its words, or a faulty first row, so neither sign is enough.
    odd_bytes = _NOT_TEXT.search(b"\n".join(rows)[:4096].decode(errors="replace")[:-1])
    return bool(odd_bytes) and _count_values(rows[0]) < dim


def _lines(name: str, file: BufferedReader) -> Iterator[tuple[str, bytes]]:
    """Yield each line that is not blank, with its place. Bytes split only at ASCII spaces."""
    line, text = b"", TextIOWrapper(file, "latin-1", newline="")  # it knows every line ending
    for number, read in enumerate(iter(lambda: text.readline(_MAX_LINE), ""), 1):
        if len(line := read.encode("latin-1")) == _MAX_LINE:
            raise InputError(f"{name}, line {number}: over 16 MB, so it is no word with a vector")
        if not line.isspace():
            yield f"{name}, line {number}", line
    if not line[-1:].isspace():
        log.warning("%s: the last line has no line break; the file may be cut off", name)


def _parse(values: list[bytes]) -> np.ndarray:
    try:
        return np.fromiter(map(float, values), "<f4", len(values))
    except ValueError:
        bad = next(value for value in map(bytes.strip, values) if not _NUMBER.fullmatch(value))
        text = bad[:40].decode(errors="replace")
        raise InputError(f"bad vector: {text!r} is not one of {len(values)} numbers") from None


def _kelp_rows(name: str, lines: Lines) -> Iterator[_Entry]:
    """Read a header line, then `key TAB ignored TAB ignored TAB v1,v2,...`."""
    promised = found = dim = 0
    for index, (place, line) in enumerate(lines):
        fields = line.rstrip().split(b"\t")
        if index == 0 and len(fields) < 4:  # without a header, it is a word like the others
            promised = int(first[:20]) if (first := line.split()[0]).isdigit() else 0
            continue
        with located(place):
            if len(fields) != 4:
                raise InputError(f"KeLP's format has 4 tab-separated fields, not {len(fields)}")
            vector = _parse(fields[3].split(b","))
            if dim and len(vector) != dim:
                raise InputError(f"{len(vector)} values, but earlier words have {dim}")
        found, dim = found + 1, len(vector)
        yield _Entry(place, fields[0], vector)
    if promised > found:
        raise InputError(f"{name}: the header promises {promised} words, but {found} follow")


def _text_rows(lines: Lines, dim: int) -> Iterator[_Entry]:
    """Read `word v1 v2 ...`. The last `dim` fields are the vector, so a word may hold spaces."""
    found, doubtful = 0, []
    for place, line in lines:
        word, *values = line.rsplit(None, dim)
        if len(values) == dim - 1 and line.startswith(b" "):  # the word is a space
            word, values = b" ", [word, *values]
        with located(place):
            if len(values) < dim:
                raise InputError(f"expected {dim} values, got {len(values)}")
            row = _Entry(place, word.strip() or word, _parse(values))
            # A row that is too long reads as a word that ends in a number, as `route 66` does.
            if extra := _count_values(word):
                if not word.split()[-1].isdigit():
                    raise InputError(
                        f"expected {dim} values, got {dim + extra}; if the word itself ends in "
                        "a number, join its parts with _"
                    )
                doubtful.append((place, row.word))
        found += 1
        yield row
    if doubtful and len(doubtful) == found:
        raise InputError(f"{doubtful[0][0]}: this row and all others have over {dim} values")
    _warn(doubtful, "a number before the vector is read as part of the word")


def _binary_rows(name: str, file: BufferedReader, dim: int) -> Iterator[_Entry]:
    """Read word2vec's binary rows: a word, a space, `dim` float32 values and perhaps a newline."""
    file.readline()
    for number in count(1):
        place, word = f"{name}, word {number}", bytearray()
        while (byte := file.read(1)) not in b" ":  # or the end of the file
            word += byte
            if len(word) > _MAX_WORD:
                raise InputError(f"{place}: no space ends it; the file is not word2vec's")
        data = file.read(4 * dim)
        if not (byte or word.strip()):
            return
        if len(data) < 4 * dim:
            raise InputError(f"{place}: the file is cut off, or its header's dimension is wrong")
        if _WORD_END.match(data) or (number > 1 and not _follows_a_vector(word)):
            raise InputError(
                f"{place}: words and vectors are out of step; the header's dimension is wrong, "
                "or a word holds a space, which only the text format allows"
            )
        yield _Entry(place, bytes(word).removeprefix(b"\n"), np.frombuffer(data, "<f4"))


def _follows_a_vector(word: bytearray) -> bool:
    """Tell whether a word starts where a vector ends: with a newline, or else as UTF-8."""
    if b"\0" in word or b"\n" in word[1:]:
        return False
    # word2vec cuts long words, even within a letter, so the end is not judged.
    return word.startswith(b"\n") or word.startswith(word.decode(errors="ignore").encode())


def _counted(rows: Iterable[_Entry], promised: int) -> Iterator[_Entry]:
    """Pass the rows on, and fail if the header promised another number of them."""
    found = 0
    for found, row in enumerate(rows, 1):
        if found > promised:
            raise InputError(f"{row.place}: the header promises only {promised} words")
        yield row
    if 0 < found < promised:
        raise InputError(
            f"{row.place}: the header promises {promised} words, but the file ends after {found}"
        )


def _collect(
    name: str, rows: Iterable[_Entry], strict: bool = False
) -> tuple[list[str], np.ndarray]:
    """Gather the keys and the matrix. Only `strict` refuses repeated and undecodable words."""
    keys: dict[str, None] = {}
    matrix = bytearray()  # grows in place, whereas a list of rows would need a second copy
    broken, repeated, zero = [], [], []
    for place, word, vector in rows:
        key = word.decode(errors="backslashreplace")
        # Squaring also catches the huge values that bytes read out of step give.
        if not math.isfinite(square := vector.dot(vector)):
            huge = "is huge, as when a word in a binary file holds a space"
            cause = huge if np.isfinite(vector).all() else "is not finite"
            raise InputError(f"{place}: the vector of {key[:60]!r} {cause}")
        if key.encode() != word:
            if strict:
                raise InputError(f"{place}: not UTF-8 text")
            broken.append((place, word))
        if key in keys:
            if strict:
                raise InputError(f"{place}: the key {key[:60]!r} occurs twice")
            repeated.append((place, word))
            continue
        if not (square or vector.any()):
            zero.append((place, word))
        keys[key] = None
        matrix += vector.data
    if not keys:
        raise InputError(f"{name}: no vectors")
    _warn(broken, "bytes that are not UTF-8 are kept as escapes")
    _warn(repeated, "a repeated word keeps its first vector")
    _warn(zero, "a word whose values are all zero has no vector")
    return list(keys), np.frombuffer(matrix, "<f4").reshape(len(keys), -1)


def _warn(cases: list[tuple[str, bytes]], rule: str) -> None:
    if cases:
        place, word = cases[0]
        key = word.decode(errors="backslashreplace")
        log.warning("%s: '%s': %s (%d in this file)", place, key, rule, len(cases))
