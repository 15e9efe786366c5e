from treekernels.pipeline.job import job
from treekernels.pipeline.stored_models import store_best, store_only

with job(snakemake) as (input, output, params):
    if not input.trained:
        from treekernels.pipeline.training import train_and_predict  # slower than all the rest

        train_and_predict(params.model, input, output)
    elif params.names == [snakemake.wildcards.model]:
        store_only(input.trained[0], input.predicted[0], output)
    else:
        store_best(input.trained, input.predicted, params.names, output)
