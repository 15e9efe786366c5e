from treekernels.data.datasets import Dataset
from treekernels.pipeline.job import job
from treekernels.pipeline.results import predictions_table
from treekernels.pipeline.training import predictions
from treekernels.utils.tsv import write_tsv

with job(snakemake) as (input, output, params):
    data = Dataset.load(input.dataset)
    rows = data.test or data.train
    table = predictions_table(rows, predictions(input.model, len(rows)), params.ranked)
    write_tsv(output.predictions, table)
