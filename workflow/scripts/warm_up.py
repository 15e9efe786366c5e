from treekernels.pipeline.job import job
from treekernels.pipeline.warm_up import warm_up
from treekernels.utils.files import write_text

with job(snakemake) as (input, output, params):
    warm_up()
    write_text(output.done, "")
