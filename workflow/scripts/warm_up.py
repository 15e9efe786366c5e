from treekernels.pipeline.job import job
from treekernels.pipeline.warm_up import WARM_UPS

with job(snakemake):
    WARM_UPS[snakemake.wildcards.compiled]()
