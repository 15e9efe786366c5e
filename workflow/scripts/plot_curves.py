from treekernels.data.datasets import Dataset
from treekernels.pipeline.job import job
from treekernels.report.charts import plot_curves
from treekernels.utils.files import write_text
from treekernels.utils.text import read_tsv

with job(snakemake) as (input, output, params):
    training = len(Dataset.load(input.dataset).train)
    write_text(output.plot, plot_curves(read_tsv(input.curves), read_tsv(input.scores), training))
