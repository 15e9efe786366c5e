from treekernels.pipeline.job import run
from treekernels.pipeline.stages.report import record_provenance

run(record_provenance, snakemake)
