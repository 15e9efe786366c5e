import logging

from treekernels.data.datasets import Dataset
from treekernels.parsing.parsers import open_chosen, parse_texts
from treekernels.pipeline.job import job
from treekernels.trees.conllu_file import write_conllu
from treekernels.trees.entities import untagged
from treekernels.utils.threads import usable_threads

with job(snakemake) as (input, output, params):
    texts = list(map(untagged, Dataset.load(input.dataset or input.sample).texts))
    parser = open_chosen(input.parser, usable_threads(snakemake.threads))
    logging.getLogger("treekernels").info("Parsing on the device %s", parser.device)
    write_conllu(output.parses, texts, parse_texts(parser, texts))
