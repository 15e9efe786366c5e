from treekernels.data.datasets import Dataset
from treekernels.pipeline.job import job
from treekernels.pipeline.results import comparisons_table
from treekernels.utils.text import write_tsv

with job(snakemake) as (input, output, params):
    predictions = dict(zip(params.models, input.predictions, strict=True))
    table = comparisons_table(predictions, Dataset.load(input.dataset), params.metric, params.seed)
    write_tsv(output.comparisons, table)
