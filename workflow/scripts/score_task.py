from treekernels.data.datasets import Dataset
from treekernels.pipeline.job import job
from treekernels.pipeline.results import (
    scores_table,
    training_reports,
    with_encoders,
    with_selection,
)
from treekernels.storage.models import read_record
from treekernels.utils.files import write_text
from treekernels.utils.text import write_tsv

with job(snakemake) as (input, output, params):
    predictions = dict(zip(params.models, input.predictions, strict=True))
    unlearnt = [name for name, training in params.trainings.items() if not training.learns]
    data = Dataset.load(input.dataset)
    scores = scores_table(predictions, data, params.metric, params.seed, params.published, unlearnt)
    records = dict(zip(params.models, map(read_record, input.models), strict=True))
    if input.comparisons:
        scores = with_selection(scores, list(records.values()), input.comparisons[0])
    write_tsv(output.scores, with_encoders(scores, params.encoders))
    write_text(output.training, training_reports(params.trainings, records, params.baseline))
