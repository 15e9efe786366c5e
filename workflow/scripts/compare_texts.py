from treekernels.models.values import value_bands
from treekernels.pipeline.job import job
from treekernels.pipeline.job_files import open_kernel
from treekernels.pipeline.value_files import write_values

with job(snakemake) as (input, output, params):
    part, trees, training, landmarks = open_kernel(input, params.kernel, params.landmarks)
    write_values(output.matrix, value_bands(part, trees, training, landmarks), landmarks)
