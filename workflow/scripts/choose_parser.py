from treekernels.parsing.parsers import choose_parser
from treekernels.pipeline.job import job

with job(snakemake) as (input, output, params):
    choose_parser(params.candidates, output.choice)
