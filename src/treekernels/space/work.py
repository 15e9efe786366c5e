"""How many shards a corpus needs, estimated from the size of its files."""

import math
from collections.abc import Sequence
from pathlib import Path

from treekernels.utils.compression import is_compressed
from treekernels.utils.files import StrPath

SHARD_BYTES = 1.5e9  # 60 to 300 million tokens, which take minutes
MOST_SHARDS = 32
MOST_PER_COMPRESSED_FILE = 4  # each of them decompresses the whole file


def text_bytes(path: StrPath) -> int:
    """The file's size once decompressed, roughly."""
    return (4 if is_compressed(path) else 1) * Path(path).stat().st_size


def reading_shards(paths: Sequence[StrPath]) -> int:
    def worth(path: StrPath) -> float:
        most = MOST_PER_COMPRESSED_FILE if is_compressed(path) else math.inf
        return min(text_bytes(path) / SHARD_BYTES, most)

    return whole_shards(sum(map(worth, paths)), MOST_SHARDS)


def counting_shards(paths: Sequence[StrPath]) -> int:
    return whole_shards(sum(map(text_bytes, paths)) / SHARD_BYTES, MOST_SHARDS)


def whole_shards(shards: float, most: int) -> int:
    return min(max(math.ceil(shards), 1), most)
