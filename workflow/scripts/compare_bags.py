from treekernels.pipeline.job import run
from treekernels.pipeline.stages.gram import compare_bags

run(compare_bags, snakemake)
