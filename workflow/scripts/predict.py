from treekernels.data.datasets import Dataset
from treekernels.pipeline.job import job
from treekernels.pipeline.training import predictions, predictions_tsv
from treekernels.utils.files import write_text

with job(snakemake) as (input, output, params):
    data = Dataset.load(input.dataset)
    rows = data.test or data.train
    predicted, reasons = predictions(input.model, len(rows))
    write_text(output.predictions, predictions_tsv(rows, predicted, reasons, params.ranked))
