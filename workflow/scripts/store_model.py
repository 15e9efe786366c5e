from treekernels.pipeline.job import job
from treekernels.pipeline.stored_models import store_best, store_only

with job(snakemake) as (input, output, params):
    if params.names == [snakemake.wildcards.model]:
        store_only(input.trained[0], output.model)
    else:
        store_best(input.trained, params.names, output.model)
