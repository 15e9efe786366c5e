from treekernels.pipeline.job import run
from treekernels.pipeline.stages.learn import train_model

run(train_model, snakemake)
