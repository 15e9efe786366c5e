from treekernels.pipeline.job import run
from treekernels.pipeline.stages.fetch import fetch_input

run(fetch_input, snakemake, inputs=snakemake.config["inputs"])
