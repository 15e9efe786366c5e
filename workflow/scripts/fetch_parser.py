from treekernels.parsing.parsers import fetch_parser
from treekernels.pipeline.job import job

with job(snakemake) as (input, output, params):
    fetch_parser(params.library, params.settings, output.record)
