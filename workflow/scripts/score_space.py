import pandas as pd

from treekernels.pipeline.job import job
from treekernels.pipeline.user_files import file_behind
from treekernels.space.evaluate import word_similarity
from treekernels.space.word_space import WordSpace
from treekernels.utils.text import write_tsv

with job(snakemake) as (input, output, params):
    space, files = WordSpace.load(input.space), map(file_behind, input.ratings, params.inside)
    table = pd.DataFrame(word_similarity(space, file) for file in files)
    table.insert(0, "ratings", params.names)
    write_tsv(output.scores, table)
