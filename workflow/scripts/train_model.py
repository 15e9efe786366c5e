from treekernels.pipeline.job import job
from treekernels.pipeline.training import train_and_predict

with job(snakemake) as (input, output, params):
    train_and_predict(params.model, input, output)
