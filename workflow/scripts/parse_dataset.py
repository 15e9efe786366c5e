from treekernels.pipeline.job import run
from treekernels.pipeline.stages.parse import parse_dataset

run(parse_dataset, snakemake)
