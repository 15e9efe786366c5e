from treekernels.pipeline.job import run
from treekernels.pipeline.stages.report import write_report

run(write_report, snakemake)
