from typing import Any

from treekernels.data.landmarks import landmark_rows
from treekernels.kernels.gram_shards import write_shard
from treekernels.pipeline.model_names import make_kernel
from treekernels.space.word_space import WordSpace


def run(
    output: str,
    *,
    trees: str,
    kernel: Any,
    space: str | None,
    shard: int,
    shards: int,
    threads: int,
    landmarks: Any = None,
) -> None:
    made = make_kernel(kernel, WordSpace.load(space) if space else None, threads)
    write_shard(output, made, trees, shard, shards, landmark_rows(landmarks))
