from treekernels.pipeline.job import run
from treekernels.pipeline.stages.gram import merge_shards

run(merge_shards, snakemake)
