from treekernels.pipeline.job import job
from treekernels.pipeline.results import provenance
from treekernels.pipeline.user_files import file_behind
from treekernels.utils.files import write_json

with job(snakemake) as (input, output, params):
    path = input.encoder or input.encoder_folder and file_behind(input.encoder_folder)
    encoder = {"model": ", ".join(params.encoders), "path": path} if path else None
    results = {"results": [*input.scores, *input.space_scores], "sha256": params.sha256}
    record = provenance(params.config, input.parser, input.space, encoder, **results)
    write_json(output.provenance, record)
