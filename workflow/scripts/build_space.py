from treekernels.pipeline.job import job
from treekernels.space.build import factorise
from treekernels.space.counts import Counts

with job(snakemake) as (input, output, params):
    space, folding = factorise(Counts.load(input.counts), threads=snakemake.threads, **params.svd)
    space._save(output.space, **folding._asdict())
