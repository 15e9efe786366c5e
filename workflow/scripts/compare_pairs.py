from treekernels.models.values import pair_features
from treekernels.pipeline.job import job
from treekernels.pipeline.job_files import open_kernel
from treekernels.pipeline.value_files import write_values

with job(snakemake) as (input, output, params):
    part, trees, _, _ = open_kernel(input, params.kernel, landmarks=None)
    write_values(output.features, iter([pair_features(part, trees)]))
