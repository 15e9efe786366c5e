from treekernels.pipeline.job import job
from treekernels.report.charts import plot_scores
from treekernels.utils.files import write_text
from treekernels.utils.text import read_tsv

with job(snakemake) as (input, output, params):
    write_text(output.plot, plot_scores(read_tsv(input.scores)))
