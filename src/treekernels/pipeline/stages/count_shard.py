from treekernels.space.counts import write_shard


def run(output: str, *, corpus: str, shard: int, shards: int, **settings: int) -> None:
    write_shard(output, corpus, shard, shards, **settings)
