from treekernels.pipeline.job import run
from treekernels.pipeline.stages.report import write_tables

run(write_tables, snakemake)
