import logging

from treekernels.data.datasets import Dataset
from treekernels.encoders.shards import write_shard
from treekernels.encoders.transformer import Transformer
from treekernels.pipeline.job import job
from treekernels.pipeline.user_files import file_behind
from treekernels.trees.conllu_file import stream_conllu
from treekernels.trees.forms import TOKENS
from treekernels.trees.tokens import tokens_of, untagged
from treekernels.utils.threads import usable_threads

with job(snakemake) as (input, output, params):
    shard, shards = int(snakemake.wildcards.shard), int(snakemake.wildcards.shards)
    data, sentences = Dataset.load(input.dataset), []
    if "parses" in params.forms:
        parses = stream_conllu(input.parses) if input.parses else data.items
        sentences += [tuple(word.form for word in parse) for parse in parses]
    if TOKENS in params.forms:
        sentences += (tokens_of(untagged(text)) for text in data.texts)
    model = Transformer(
        input.encoder or file_behind(input.folder), usable_threads(snakemake.threads)
    )
    logging.getLogger("treekernels").info("Encoding on the device %s", model.device)
    reading = params.prefix, params.window
    write_shard(output.shard, model, sentences, params.layers, shard, shards, *reading)
