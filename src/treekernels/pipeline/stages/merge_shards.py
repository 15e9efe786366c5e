from treekernels.kernels.gram_shards import merge


def run(output: str, *, shards: list[str]) -> None:
    merge(shards, output)
