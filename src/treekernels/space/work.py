"""How many shards and threads a corpus needs, estimated from the size of its files."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from treekernels.utils.compression import is_compressed
from treekernels.utils.files import StrPath

SHARD_BYTES = 5e8  # 20 to 100 million tokens
MOST_SHARDS = 32
# Each shard decompresses the whole file, which takes far longer with bzip2 and xz.
MOST_PER_COMPRESSED_FILE, MOST_PER_QUICK_FILE = 4, 16
_QUICK = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"  # gzip and Zstandard
THREAD_BYTES = 1e7  # of counts or of ranks, which take about a second
MOST_THREADS = 16
MOST_COUNTING_THREADS = 4  # each holds counts of its own


def text_bytes(path: StrPath) -> int:
    """The file's size once decompressed, roughly."""
    return (4 if is_compressed(path) else 1) * Path(path).stat().st_size


def reading_shards(paths: Sequence[StrPath]) -> int:
    def worth(path: StrPath) -> float:
        shards = text_bytes(path) / SHARD_BYTES
        if not is_compressed(path):
            return shards
        with Path(path).open("rb") as file:
            is_quick = file.read(4).startswith(_QUICK)
        return min(shards, MOST_PER_QUICK_FILE if is_quick else MOST_PER_COMPRESSED_FILE)

    return whole_shards(sum(map(worth, paths)), MOST_SHARDS)


def counting_shards(paths: Sequence[StrPath]) -> int:
    return whole_shards(sum(map(text_bytes, paths)) / SHARD_BYTES, MOST_SHARDS)


def threads_for_stored(folders: Iterable[StrPath]) -> int:
    """For a job that works through these arrays. A folder that is not made yet is empty."""
    size = sum(file.stat().st_size for folder in folders for file in Path(folder).glob("*.npy"))
    return whole_shards(size / THREAD_BYTES, MOST_THREADS)


def counting_threads(threads: int, shards: int) -> int:
    """Each shard's share of the threads."""
    return whole_shards(threads // shards, MOST_COUNTING_THREADS)


def whole_shards(shards: float, most: int) -> int:
    return min(max(math.ceil(shards), 1), most)
