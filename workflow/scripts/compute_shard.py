from treekernels.pipeline.job import run
from treekernels.pipeline.stages.gram import compute_shard

run(compute_shard, snakemake)
