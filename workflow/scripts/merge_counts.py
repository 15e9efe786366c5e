from treekernels.pipeline.job import job
from treekernels.space.counts import merge

with job(snakemake) as (input, output, params):
    merge(input.corpus, input.shards).save(output.counts)
