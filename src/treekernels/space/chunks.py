"""Dividing the work on a corpus: chunks of its files, and how many shards and threads it needs.

Chunks depend on the files alone. A compressed file cannot be entered in the middle, so each shard
that has a part of one decompresses all of it, and skips the chunks of the others.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from io import BufferedReader
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from treekernels.utils.files import StrPath
from treekernels.utils.streams import HEAD, is_compressed, reading, streams

CHUNK_BYTES = 8 << 20
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly over [0, 1), however many there are

SHARD_BYTES = 5e8  # of text, which is 20 to 100 million tokens
MOST_SHARDS = 32
# Each shard decompresses the whole file, which takes far longer with bzip2 and xz.
MOST_PER_COMPRESSED_FILE, MOST_PER_QUICK_FILE = 4, 16
_QUICK = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"  # gzip and Zstandard
THREAD_BYTES = 1e7  # of stored counts or ranks: about a second's work
MOST_THREADS = 16
MOST_COUNTING_THREADS = 4  # each holds counts of its own


class Chunk(NamedTuple):
    """A stretch of a corpus file's decompressed bytes, and where it comes from."""

    place: tuple[int, int]  # the file's index, and the chunk's in that file
    source: str  # the file, or the member of an archive
    head: bytes  # the source's first bytes
    first: bool  # of its source
    line: int  # the number of its first line
    text: bytes


def chunks(paths: Sequence[StrPath], shard: int, shards: int) -> Iterator[Chunk]:
    """Yield the chunks of one shard.

    The files are laid end to end by size, and each shard gets an equal stretch. A file's chunks are
    spread evenly over the shards that share the file.
    """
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


def text_bytes(path: StrPath) -> int:
    """Estimate a file's size once it is decompressed."""
    return (4 if is_compressed(path) else 1) * Path(path).stat().st_size


def estimated_tokens(paths: Sequence[StrPath]) -> float:
    """Estimate a corpus's tokens from its size, and from the start of its largest file."""
    sizes = {path: text_bytes(path) for path in paths}
    heads = (stream.peek(HEAD)[:HEAD] for _, stream in streams(max(sizes, key=sizes.__getitem__)))
    head = next(heads, b"")
    tokens = len(head.replace(b"\t", b"_").split())  # a tagged token's columns count as one
    return sum(sizes.values()) * tokens / max(len(head), 1)


def reading_shards(paths: Sequence[StrPath]) -> int:
    """Choose the number of shards in which corpus files are read."""

    def worth(path: StrPath) -> float:
        shards = text_bytes(path) / SHARD_BYTES
        if not is_compressed(path):
            return shards
        with Path(path).open("rb") as file:
            is_quick = file.read(4).startswith(_QUICK)
        return min(shards, MOST_PER_QUICK_FILE if is_quick else MOST_PER_COMPRESSED_FILE)

    return whole_shards(sum(map(worth, paths)), MOST_SHARDS)


def counting_shards(paths: Sequence[StrPath]) -> int:
    """Choose the number of shards in which co-occurrences are counted."""
    return whole_shards(sum(map(text_bytes, paths)) / SHARD_BYTES, MOST_SHARDS)


def threads_for_stored(folders: Iterable[StrPath]) -> int:
    """Choose a job's threads by the size of the arrays it reads. A missing folder is empty."""
    size = sum(file.stat().st_size for folder in folders for file in Path(folder).glob("*.npy"))
    return whole_shards(size / THREAD_BYTES, MOST_THREADS)


def counting_threads(threads: int, shards: int) -> int:
    """Divide the threads among the shards that count at the same time."""
    return whole_shards(threads // shards, MOST_COUNTING_THREADS)


def whole_shards(shards: float, most: int) -> int:
    """Round a number of shards or threads up, to at least 1 and at most `most`."""
    return min(max(math.ceil(shards), 1), most)
