from treekernels.space.encodings import merge


def run(output: str, *, shards: list[str]) -> None:
    merge(shards, output)
