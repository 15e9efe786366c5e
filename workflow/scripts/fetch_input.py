from joblib import parallel_config

from treekernels.data.inputs import unpack_input
from treekernels.pipeline.job import job

with job(snakemake) as (input, output, params), parallel_config(n_jobs=snakemake.threads):
    declared = {"sha256": params.sha256, "sources": params.sources, "unpack": params.unpack}
    unpack_input(params.name, output.folder, **declared)
