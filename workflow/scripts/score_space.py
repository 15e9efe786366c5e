from treekernels.pipeline.job import run
from treekernels.pipeline.stages.space import score_space

run(score_space, snakemake)
