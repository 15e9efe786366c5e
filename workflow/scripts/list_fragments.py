from treekernels.explain.fragments import fragments_of
from treekernels.pipeline.job import job
from treekernels.storage.models import read_model
from treekernels.storage.permissions import Permissions
from treekernels.utils.files import write_text

with job(snakemake) as (input, output, params):
    # Nothing is parsed, so any folder will do in place of one that the model names.
    model = read_model(input.model, Permissions(parser_folder=input.model))
    write_text(output.page, fragments_of(model, top=params.top, min_rows=params.min_rows).to_html())
