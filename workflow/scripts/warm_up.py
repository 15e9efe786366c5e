from treekernels.pipeline.job import job
from treekernels.pipeline.warm_up import warm_up

with job(snakemake):
    warm_up()
