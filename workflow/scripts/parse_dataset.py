from treekernels.data.datasets import Dataset
from treekernels.pipeline.job import job
from treekernels.pipeline.parses import parse_in_processes
from treekernels.trees.conllu_file import write_conllu
from treekernels.trees.tokens import untagged
from treekernels.utils.threads import usable_threads

with job(snakemake) as (input, output, params):
    texts = list(map(untagged, Dataset.load(input.dataset or input.sample).texts))
    parses = parse_in_processes(input.parser, texts, usable_threads(snakemake.threads))
    write_conllu(output.parses, texts, parses)
