import logging

from treekernels.data.datasets import Dataset
from treekernels.parsing.stored import stream_sources
from treekernels.space.contexts import contexts_of
from treekernels.space.encodings import write_shard
from treekernels.space.transformer import Transformer
from treekernels.trees.forms import tree_of


def run(
    output: str,
    *,
    dataset: str,
    parses: str,
    encoder: str,
    layers: list[int],
    shard: int,
    shards: int,
    threads: int,
) -> None:
    sentences = contexts_of(tree_of(source, "loct", False) for source in stream_sources(parses))
    training = sum(len(row.texts) for row in Dataset.load(dataset).train)
    model = Transformer(encoder, threads)
    logging.getLogger(__name__).info(
        "Encoding on the %s", "CPU" if model.device == "cpu" else "GPU"
    )
    write_shard(output, model, sentences, training, layers, shard, shards)
