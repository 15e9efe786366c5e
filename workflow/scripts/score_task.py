from treekernels.pipeline.job import run
from treekernels.pipeline.stages.learn import score_task

run(score_task, snakemake)
