from treekernels.pipeline.job import run
from treekernels.pipeline.stages.gram import compare_pairs

run(compare_pairs, snakemake)
