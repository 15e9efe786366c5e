from typing import Any

from treekernels.data.landmarks import landmark_rows
from treekernels.kernels.gram_shards import write_shard
from treekernels.pipeline.model_names import open_kernel, with_tuned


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
    matrices: str | None = None,
    tuned: str | None = None,
) -> None:
    made = open_kernel(with_tuned(kernel, tuned), space, threads, matrices)
    write_shard(output, made, trees, shard, shards, landmark_rows(landmarks))
