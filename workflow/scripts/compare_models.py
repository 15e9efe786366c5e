from treekernels.pipeline.job import job
from treekernels.pipeline.results import comparisons_table
from treekernels.utils.text import write_tsv

with job(snakemake) as (input, output, params):
    predictions = dict(zip(params.models, input.predictions, strict=True))
    write_tsv(output.comparisons, comparisons_table(predictions, params.metric, params.seed))
