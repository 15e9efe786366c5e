from treekernels.kernels.gram_shards import merge
from treekernels.kernels.values import write_values


def run(output: str, *, shards: list[str]) -> None:
    write_values(output, merge(shards))
