from treekernels.pipeline.job import job
from treekernels.space.counts import write_shard

with job(snakemake) as (input, output, params):
    shard, shards = int(snakemake.wildcards.shard), int(snakemake.wildcards.shards)
    settings = {name: params[name] for name in ("window", "min_count", "features")}
    write_shard(output.shard, input.corpus, shard, shards, threads=snakemake.threads, **settings)
