from treekernels.pipeline.job import job
from treekernels.pipeline.results import scores_table, with_selection
from treekernels.storage.models import read_record
from treekernels.utils.tsv import write_tsv

with job(snakemake) as (input, output, params):
    predictions = dict(zip(params.models, input.predictions, strict=True))
    scores = scores_table(predictions, params.metric, params.seed, params.published)
    if input.comparisons:
        scores = with_selection(scores, list(map(read_record, input.models)), input.comparisons[0])
    write_tsv(output.scores, scores)
