from treekernels.learning.full_additive import write_matrices
from treekernels.pipeline.job import job
from treekernels.trees.conllu_file import stream_conllu

with job(snakemake) as (input, output, params):
    parses = stream_conllu(input.parses)
    write_matrices(output.matrices, parses, input.corpus, input.space, **params.settings)
