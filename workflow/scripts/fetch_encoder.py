from treekernels.encoders.hub import without_encoder
from treekernels.encoders.transformer import Transformer
from treekernels.pipeline.job import job
from treekernels.utils.errors import InputError

with job(snakemake) as (input, output, params):
    try:
        encoder = Transformer(params.model)
    except InputError as error:
        raise without_encoder(params.model, error, params.on_words) from None
    encoder.save(output.encoder)
