from treekernels.data.datasets import Dataset
from treekernels.pipeline.folds import write_folds
from treekernels.pipeline.job import job

with job(snakemake) as (input, output, params):
    write_folds(output.folds, Dataset.load(input.dataset).train, *params.split)
