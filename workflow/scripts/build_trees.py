from treekernels.pipeline.job import run
from treekernels.pipeline.stages.parse import build_trees

run(build_trees, snakemake)
