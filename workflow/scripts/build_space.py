from treekernels.pipeline.job import job
from treekernels.space.counts import Counts
from treekernels.space.reduce import factorise

with job(snakemake) as (input, output, params):
    space, folding = factorise(Counts.load(input.counts), threads=snakemake.threads, **params.svd)
    space._save(output.space, **folding._asdict())
