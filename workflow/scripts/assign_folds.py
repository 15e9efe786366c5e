from treekernels.data.datasets import Dataset
from treekernels.learning.validation import GroundTruth
from treekernels.pipeline.job import job
from treekernels.pipeline.value_files import FOLDS

with job(snakemake) as (input, output, params):
    targets = GroundTruth.of(Dataset.load(input.dataset).train, *params.split)
    FOLDS.save(output.folds, {}, fold=targets.fold)
