from treekernels.data.datasets import Dataset
from treekernels.pipeline.job import job
from treekernels.pipeline.results import (
    comparisons_table,
    scores_table,
    training_reports,
    with_encoders,
    with_selection,
)
from treekernels.report.charts import plot_scores
from treekernels.storage.models import read_record
from treekernels.utils.files import write_text
from treekernels.utils.text import read_tsv, write_tsv

with job(snakemake) as (input, output, params):
    predictions = dict(zip(params.models, input.predictions, strict=True))
    unlearnt = [name for name, training in params.trainings.items() if not training.learns]
    data = Dataset.load(input.dataset)
    scores = scores_table(predictions, data, params.metric, params.seed, params.published, unlearnt)
    records = dict(zip(params.models, map(read_record, input.models), strict=True))
    if path := output.comparisons:
        write_tsv(path, comparisons_table(predictions, data, params.metric, params.seed))
        scores = with_selection(scores, list(records.values()), path)
    write_tsv(output.scores, with_encoders(scores, params.encoders))
    write_text(output.plot, plot_scores(read_tsv(output.scores)))
    write_text(output.training, training_reports(params.trainings, records, params.baseline))
