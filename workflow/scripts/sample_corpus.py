from treekernels.data.datasets import Dataset, Row
from treekernels.pipeline.job import job
from treekernels.pipeline.user_files import file_behind
from treekernels.space.corpus import sample_sentences

with job(snakemake) as (input, output, params):
    files = list(map(file_behind, input.files, params.inside))
    texts = sample_sentences(files, params.sentences, params.seed)
    rows = [Row(number, "", [text]) for number, text in enumerate(texts, 1)]
    Dataset(rows, []).save(output.sample)
