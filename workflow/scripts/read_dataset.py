from treekernels.pipeline.job import run
from treekernels.pipeline.stages.parse import read_dataset

run(read_dataset, snakemake)
