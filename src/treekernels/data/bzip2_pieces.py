"""Reading some files of a .tar.bz2 without the rest, from an index that is made once.

bzip2 compresses in independent blocks of about a megabyte, which start at any bit.
"""

import bz2
import re
import tarfile
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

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
