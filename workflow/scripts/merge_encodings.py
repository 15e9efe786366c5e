from treekernels.pipeline.job import job
from treekernels.space.encodings import merge

with job(snakemake) as (input, output, params):
    merge(input.shards, output.encodings)
