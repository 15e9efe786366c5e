from treekernels.kernels.operators import held_out_errors
from treekernels.pipeline.job import job
from treekernels.report.tables import as_text
from treekernels.utils.files import read_json, write_text
from treekernels.utils.text import read_tsv

with job(snakemake) as (input, output, params):
    scores = dict(zip(params.tasks, map(read_tsv, input.scores), strict=True))
    agreement = read_tsv(input.space_scores[0]) if input.space_scores else None
    errors = held_out_errors(input.matrices[0]) if input.matrices else []
    text = as_text(scores, params.without_test, agreement, errors, read_json(input.provenance))
    write_text(output.tables, text)
