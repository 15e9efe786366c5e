from treekernels.pipeline.gram_shards import write_matrix
from treekernels.pipeline.job import job
from treekernels.pipeline.job_files import open_kernel
from treekernels.utils.threads import usable_threads

with job(snakemake) as (input, output, params):
    threads = usable_threads(snakemake.threads)
    part, trees, _, landmarks = open_kernel(input, params.kernel, params.landmarks, threads)
    columns = None if landmarks is None else landmarks.tolist()
    write_matrix(output.matrix, part.kernel, trees, columns)
