from treekernels.space.counts import merge


def run(output: str, *, corpus: str, shards: list[str]) -> None:
    merge(corpus, shards).save(output)
