"""UIUC and the open corpus, taken from the NLTK data collection."""

import bz2
import html
import json
import re
import tarfile
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from treekernels.utils.errors import InputError
from treekernels.utils.files import read_json
from treekernels.utils.progress import progress
from treekernels.utils.streams import members
from treekernels.utils.threads import in_order, usable_threads

INDEX = Path(__file__).with_suffix(".json")  # of the default archive; `write_index` makes it
PIECE_BYTES = 16_000_000

_QUESTIONS = re.compile(r"(?:^|/)corpora/qc/(train|test)\.txt$")
_SENTENCE_END = re.compile(r"(?<=[a-z0-9][.!?])[\"']?\s+(?=[\"']?[A-Z])")


def _lines(text: str) -> list[str]:
    return [sentence for line in text.splitlines() for sentence in _SENTENCE_END.split(line)]


def _wrapped(text: str) -> list[str]:
    """Prose whose lines are wrapped, with blank lines between paragraphs."""
    paragraphs = re.split(r"\n\s*\n", html.unescape(text))
    return [sentence for paragraph in paragraphs for sentence in _SENTENCE_END.split(paragraph)]


def _framenet(text: str) -> list[str]:
    return [html.unescape(sentence) for sentence in re.findall(r"<text>([^<]*)</text>", text)]


def _wordnet(text: str) -> Iterator[str]:
    """A synset's words and its definition on one line, then each of its examples."""
    for line in text.splitlines():
        entry, bar, gloss = line.partition(" | ")
        if bar:
            fields = entry.split()
            words = " , ".join(fields[4 : 4 + 2 * int(fields[3], 16) : 2])
            definition, *examples = gloss.split('; "')
            yield re.sub(r"\(\w+\)", "", words).replace("_", " ") + " : " + definition
            yield from (example.strip('" ') for example in examples)


def _brown(text: str) -> list[str]:
    return [re.sub(r"/[^/\s]+(?=\s|$)", "", line) for line in text.splitlines()]


_VERSE = "bible|blake|milton|shakespeare|whitman"
_PARTS: dict[str, Callable[[str], Iterable[str]]] = {
    r"framenet_v17/(lu|fulltext)/.*\.xml": _framenet,
    r"wordnet/data\.\w+": _wordnet,
    r"reuters/(training|test)/\d+": _wrapped,
    r"movie_reviews/(pos|neg)/.*\.txt": _lines,
    rf"gutenberg/(?!{_VERSE}).*\.txt": _wrapped,
    r"brown/c[a-r]\d\d": _brown,
    r"abc/.*\.txt": _lines,
    r"state_union/.*\.txt": _lines,
    r"europarl_raw/english/.*\.en": _lines,
}
_READERS = {re.compile(rf"(?:^|/)corpora/{part}$"): read for part, read in _PARTS.items()}


def _reader(name: str) -> Callable[[str], Iterable[str]] | None:
    return next((read for pattern, read in _READERS.items() if pattern.search(name)), None)


def _wanted(name: str) -> bool:
    return bool(_QUESTIONS.search(name) or _reader(name))


def _fingerprint(archive: Path) -> list[int | str]:
    """Its size and its last bytes, in which bzip2 keeps a checksum of all the content."""
    with archive.open("rb") as file:
        size = file.seek(0, 2)
        file.seek(max(size - 16, 0))
        return [size, file.read().hex()]


def write_index(archive: Path) -> None:
    """Call this after a change to the default archive, or to the files that are wanted."""
    pieces = find_pieces(archive, _wanted, PIECE_BYTES)
    index = {"archive": _fingerprint(archive), "wanted": _patterns(), "pieces": pieces}
    INDEX.write_text(json.dumps(index).replace("], ", "],\n") + "\n")


def _patterns() -> list[str]:
    return [_QUESTIONS.pattern, *_PARTS]


def _files(archive: Path) -> Iterator[tuple[str, bytes]]:
    """The wanted files. The index skips most of the archive, and lets threads share the rest."""
    index = read_json(INDEX)
    if (index["archive"], index["wanted"]) != (_fingerprint(archive), _patterns()):
        with archive.open("rb") as file:
            yield from progress(members(file, _wanted), "Unpacking", unit=" files")
        return
    pieces = [Piece(*piece) for piece in index["pieces"]]
    found = in_order(lambda p: list(members_in(archive, p, _wanted)), pieces, usable_threads(None))
    for files in progress(found, "Unpacking", total=len(pieces), unit=" pieces"):
        yield from files


def unpack(archive: Path, folder: Path) -> None:
    """Write uiuc_train.label, uiuc_test.label and corpus.txt, with each sentence once."""
    sentences: dict[str, None] = {}
    for name, content in _files(archive):
        if questions := _QUESTIONS.search(name):
            (folder / f"uiuc_{questions[1]}.label").write_bytes(content)
        elif read := _reader(name):
            text = content.decode("utf-8", errors="replace")
            sentences.update(dict.fromkeys(" ".join(line.split()) for line in read(text)))
    sentences.pop("", None)
    if not sentences or len(list(folder.glob("uiuc_*.label"))) != 2:
        raise InputError("it lacks NLTK's corpora/qc or the corpora of running text")
    with (folder / "corpus.txt").open("w", encoding="utf-8") as corpus:
        corpus.writelines(sentence + "\n" for sentence in sentences)


# Reading some files of a .tar.bz2 without the rest, from an index that is made once.
#
# bzip2 compresses in independent blocks of about a megabyte, which start at any bit.


_BLOCK = 0x314159265359  # the 48 bits that start one


class Piece(NamedTuple):
    """A run of whole members of the tar file, inside a run of whole blocks."""

    first_bit: int
    end_bit: int
    skipped: int  # bytes, once decompressed
    length: int


def members_in(
    archive: Path, piece: Piece, wanted: Callable[[str], bool]
) -> Iterator[tuple[str, bytes]]:
    """Yield the name and bytes of each wanted file."""
    content = BytesIO(_decompressed(archive, piece.first_bit, piece.end_bit))
    content.truncate(piece.skipped + piece.length)
    content.seek(piece.skipped)
    with tarfile.open(fileobj=content, mode="r:") as tar:
        for entry in tar:
            if wanted(entry.name) and entry.isfile() and (file := tar.extractfile(entry)):
                yield entry.name, file.read()


def _decompressed(archive: Path, first_bit: int, end_bit: int) -> bytes:
    import numpy as np

    start, shift = divmod(first_bit, 8)
    raw = np.fromfile(archive, np.uint8, (end_bit - first_bit + 7) // 8 + 1, offset=start)
    aligned = raw[:-1] << shift | raw[1:] >> (8 - shift)
    # With no end mark the stream stays open, but each block's checksum is still verified.
    stream = bz2.BZ2Decompressor()
    first = stream.decompress(b"BZh9" + aligned.tobytes())
    return b"".join([first, *iter(lambda: stream.decompress(b""), b"")])


def find_pieces(archive: Path, wanted: Callable[[str], bool], size: int) -> list[Piece]:
    """Pieces of about `size` bytes at most. This decompresses the whole archive, twice."""
    bits = _block_starts(archive.read_bytes())
    sizes = (len(_decompressed(archive, *block)) for block in pairwise(bits))
    with tarfile.open(archive) as tar:
        spans = [(e.offset, e.offset_data + e.size) for e in tar if wanted(e.name)]
    return _joined(spans, bits, [0, *accumulate(sizes)], size)


def _block_starts(packed: bytes) -> list[int]:
    """The first bit of each block of a single stream, and then that of its end mark."""
    starts = []
    for shift in range(8):
        whole_bytes = (_BLOCK << (8 - shift)).to_bytes(7)[1:6]
        for match in re.finditer(re.escape(whole_bytes), packed):
            start = match.start() - 1
            if int.from_bytes(packed[start : start + 7]) >> (8 - shift) & (2**48 - 1) == _BLOCK:
                starts.append(8 * start + shift)
    return [*sorted(starts), 8 * len(packed) - 80]


def _joined(
    spans: list[tuple[int, int]], bits: list[int], offsets: list[int], size: int
) -> list[Piece]:
    """Join the members whose blocks touch. `offsets` has each block's place in the tar file."""
    runs: list[tuple[int, int]] = []
    for start, end in spans:
        end += -end % tarfile.BLOCKSIZE
        near = runs and bisect_right(offsets, start) - 1 <= bisect_left(offsets, runs[-1][1])
        runs.append((runs.pop()[0] if near and end - runs[-1][0] <= size else start, end))
    blocks = [(bisect_right(offsets, start) - 1, bisect_left(offsets, end)) for start, end in runs]
    return [
        Piece(bits[first], bits[last], start - offsets[first], end - start)
        for (first, last), (start, end) in zip(blocks, runs, strict=True)
    ]
