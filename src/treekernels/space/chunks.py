"""Cutting corpus files into chunks, and assigning those to shards.

Chunks depend on the files alone. A compressed file cannot be entered in the middle, so each shard
that has a part of one decompresses all of it, and skips the chunks of the others.
"""

from collections.abc import Iterator, Sequence
from io import BufferedReader
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from treekernels.utils.compression import HEAD, reading, streams
from treekernels.utils.files import StrPath

CHUNK_BYTES = 8 << 20
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly over [0, 1), however many there are


class Chunk(NamedTuple):
    place: tuple[int, int]  # the file's index, and the chunk's in that file
    source: str  # the file, or the member of an archive
    head: bytes  # the source's first bytes
    first: bool  # of its source
    line: int  # the number of its first line
    text: bytes


def chunks(paths: Sequence[StrPath], shard: int, shards: int) -> Iterator[Chunk]:
    """Yield one shard's chunks: those in its share of the files, laid end to end by size."""
    sizes = [_size(path) for path in paths]
    total, start = sum(sizes), 0
    for index, (path, size) in enumerate(zip(paths, sizes, strict=True)):
        if start * shards // total <= shard <= (start + size - 1) * shards // total:
            for chunk in _file_chunks(path, index):
                position = start + int(chunk.place[1] * _GOLDEN % 1 * size)
                if position * shards // total == shard:
                    yield chunk
        start += size


def _size(path: StrPath) -> int:
    with reading(path):
        return max(Path(path).stat().st_size, 1)


def _file_chunks(path: StrPath, index: int) -> Iterator[Chunk]:
    numbers = count()
    for source, stream in streams(path):
        head, line = stream.peek(HEAD)[:HEAD], 1
        for part, text in enumerate(_cut(stream)):
            yield Chunk((index, next(numbers)), source, head, part == 0, line, text)
            line += int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def _cut(stream: BufferedReader) -> Iterator[bytes]:
    """Yield chunks that end after a line or, within a very long one, before a space."""
    rest = b""
    while len(block := stream.read(CHUNK_BYTES)) == CHUNK_BYTES:
        text = rest + block
        end = text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -1) + 1
        end = end or max(text.rfind(b" "), text.rfind(b"\t"), 0) or len(text)
        yield text[:end]
        rest = text[end:]
    yield rest + block
