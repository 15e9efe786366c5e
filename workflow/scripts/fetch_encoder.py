from treekernels.pipeline.job import job
from treekernels.space.transformer import Transformer

with job(snakemake) as (input, output, params):
    Transformer(params.model).save(output.encoder)
