from treekernels.pipeline.job import run

run(snakemake)
