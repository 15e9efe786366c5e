from treekernels.space.corpus_shards import write_shard


def run(output: str, *, files: list[str], language: str, shard: int, shards: int) -> None:
    write_shard(output, files, language, shard, shards)
