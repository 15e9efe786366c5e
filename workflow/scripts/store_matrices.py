from treekernels.kernels.learnt_operators import FORMAT
from treekernels.pipeline.job import job

with job(snakemake) as (input, output, params):
    FORMAT.copy(input.matrices, output.matrices)
