from treekernels.pipeline.job import job
from treekernels.space.corpus import merge

with job(snakemake) as (input, output, params):
    merge(output.corpus, input.shards, snakemake.threads)
