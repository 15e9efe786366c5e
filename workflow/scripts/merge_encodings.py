from treekernels.encoders.shards import merge
from treekernels.pipeline.job import job

with job(snakemake) as (input, output, params):
    merge(input.shards, output.encodings)
