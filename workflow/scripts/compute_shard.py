from treekernels.pipeline.gram_shards import write_shard
from treekernels.pipeline.job import job
from treekernels.pipeline.job_files import open_kernel
from treekernels.utils.threads import usable_threads

with job(snakemake) as (input, output, params):
    shard, shards = int(snakemake.wildcards.shard), int(snakemake.wildcards.shards)
    threads = usable_threads(snakemake.threads)
    part, trees, _, landmarks = open_kernel(input, params.kernel, params.landmarks, threads)
    columns = None if landmarks is None else landmarks.tolist()
    write_shard(output.shard, part.kernel, trees, shard, shards, columns)
