from treekernels.data.datasets import Dataset
from treekernels.pipeline.job import job
from treekernels.trees.conllu_file import stream_conllu
from treekernels.trees.forms import UNPARSED, tree_of
from treekernels.trees.tree_file import write_trees

with job(snakemake) as (input, output, params):
    if input.parses:
        sources = stream_conllu(input.parses)
    else:
        data = Dataset.load(input.dataset)
        sources = data.texts if params.form in UNPARSED else data.items
    write_trees(output.trees, (tree_of(each, params.form, params.collapsed) for each in sources))
