from treekernels.data.datasets import Dataset
from treekernels.learning.validation import GroundTruth
from treekernels.models.tuning import tune
from treekernels.pipeline.job import job
from treekernels.pipeline.job_files import JobInputs
from treekernels.pipeline.value_files import TUNED
from treekernels.trees.tree_file import read_trees
from treekernels.utils.files import write_json

with job(snakemake) as (input, output, params):
    rows = Dataset.load(input.dataset).train
    trees = read_trees(input.trees)[: sum(len(row.texts) for row in rows)]
    part = params.kernel.build(JobInputs(input, threads=1))
    options = tune(part, trees, GroundTruth.of(rows, *params.split))
    write_json(output.options, TUNED.header() | {"options": options})
