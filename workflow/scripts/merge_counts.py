from treekernels.pipeline.job import job
from treekernels.space.counts import merge

with job(snakemake) as (input, output, params):
    merge(output.counts, input.corpus, input.shards, snakemake.threads)
