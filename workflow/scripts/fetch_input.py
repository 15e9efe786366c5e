from treekernels.data.inputs import unpack_input
from treekernels.pipeline.job import job
from treekernels.utils.threads import usable_threads

with job(snakemake) as (input, output, params):
    threads = usable_threads(snakemake.threads)
    declared = {"sha256": params.sha256, "sources": params.sources, "unpack": params.unpack}
    unpack_input(params.name, output.folder, threads=threads, **declared)
