from treekernels.pipeline.job import job
from treekernels.pipeline.training import write_trained_model

with job(snakemake) as (input, output, params):
    write_trained_model(output.model, input, params)
