from treekernels.space.corpus import merge


def run(output: str, *, shards: list[str]) -> None:
    merge(output, shards)
