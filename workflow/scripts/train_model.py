from treekernels.pipeline.job import job
from treekernels.pipeline.training import write_trained_model
from treekernels.utils.errors import located

with job(snakemake) as (input, output, params), located(f"model {params.name}"):
    write_trained_model(output.model, input, params)
