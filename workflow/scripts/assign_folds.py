from treekernels.data.datasets import Dataset
from treekernels.learning.search import Targets
from treekernels.pipeline.job import job
from treekernels.pipeline.value_files import FOLDS

with job(snakemake) as (input, output, params):
    targets = Targets.of(
        Dataset.load(input.dataset).train, params.scored, params.folds, params.seed
    )
    FOLDS.save(output.folds, {}, fold=targets.fold)
