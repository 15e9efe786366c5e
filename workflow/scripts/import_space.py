from treekernels.pipeline.job import job
from treekernels.pipeline.user_files import file_behind
from treekernels.space.word_space import WordSpace

with job(snakemake) as (input, output, params):
    WordSpace.load(file_behind(input.vectors, params.inside)).save(output.space)
