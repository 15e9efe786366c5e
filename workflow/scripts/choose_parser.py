from treekernels.pipeline.job import run
from treekernels.pipeline.stages.parse import choose_parser

run(choose_parser, snakemake)
