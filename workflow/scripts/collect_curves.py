import pandas as pd

from treekernels.data.datasets import Dataset
from treekernels.pipeline.job import job
from treekernels.report.charts import plot_curves
from treekernels.utils.files import write_text
from treekernels.utils.text import read_tsv, write_tsv

with job(snakemake) as (input, output, params):
    curves = zip(params.models, input.curves, strict=True)
    table = pd.concat(read_tsv(path).assign(model=model) for model, path in curves)
    write_tsv(output.curves, table[["model", "size", "seed", "value"]])
    training = len(Dataset.load(input.dataset).train)
    write_text(output.plot, plot_curves(table, read_tsv(input.scores), training))
