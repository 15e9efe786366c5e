import pandas as pd

from treekernels.data.datasets import Dataset
from treekernels.pipeline.job import job
from treekernels.pipeline.training import predictions
from treekernels.utils.tsv import write_tsv

with job(snakemake) as (input, output, params):
    data = Dataset.load(input.dataset)
    rows = data.test or data.train
    table = pd.DataFrame({"id": [row.id for row in rows], "gold": [row.gold for row in rows]})
    write_tsv(output.predictions, table.assign(predicted=predictions(input.model, len(rows))))
