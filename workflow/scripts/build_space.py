from treekernels.pipeline.job import run
from treekernels.pipeline.stages.space import build_space

run(build_space, snakemake)
