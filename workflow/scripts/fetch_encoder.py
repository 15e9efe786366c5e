from treekernels.encoders.transformer import Transformer
from treekernels.pipeline.job import job

with job(snakemake) as (input, output, params):
    Transformer(params.model).save(output.encoder)
