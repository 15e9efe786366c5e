from treekernels.data.datasets import Dataset
from treekernels.pipeline.job import job
from treekernels.trees.conllu_file import stream_conllu
from treekernels.trees.forms import UNPARSED, forest_of
from treekernels.trees.splitting import unsplit
from treekernels.trees.tree_file import write_trees

with job(snakemake) as (input, output, params):
    data = Dataset.load(input.dataset)
    given = data.texts if params.form in UNPARSED else data.items
    given = given if params.split_sentences else map(unsplit, given)
    each = zip(stream_conllu(input.parses) if input.parses else given, data.texts, strict=True)
    write_trees(output.trees, forest_of(each, params.form, params.collapsed))
