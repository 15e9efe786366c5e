from treekernels.pipeline.job import job
from treekernels.pipeline.user_files import file_behind
from treekernels.space.corpus import write_shard

with job(snakemake) as (input, output, params):
    shard, shards = int(snakemake.wildcards.shard), int(snakemake.wildcards.shards)
    files = list(map(file_behind, input.files, params.inside))
    write_shard(output.shard, files, params.language, shard, shards)
