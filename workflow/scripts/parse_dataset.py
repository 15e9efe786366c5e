from functools import partial

from treekernels.data.datasets import Dataset
from treekernels.pipeline.job import job
from treekernels.pipeline.parses import parse_in_processes
from treekernels.trees.conllu_file import write_conllu
from treekernels.trees.splitting import parse_by_sentence
from treekernels.trees.tokens import untagged
from treekernels.utils.threads import usable_threads

with job(snakemake) as (input, output, params):
    texts = Dataset.load(input.dataset or input.sample).texts
    parse = partial(parse_in_processes, input.parser, usable_threads(snakemake.threads))
    parses = parse_by_sentence(texts, params.split_sentences, parse)
    write_conllu(output.parses, list(map(untagged, texts)), parses)
