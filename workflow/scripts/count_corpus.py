from treekernels.pipeline.job import run
from treekernels.pipeline.stages.space import count_corpus

run(count_corpus, snakemake)
