from treekernels.pipeline.job import run
from treekernels.pipeline.stages.learn import predict

run(predict, snakemake)
