import pandas as pd

from treekernels.data.datasets import Dataset, name_count
from treekernels.learning.curves import learning_curve
from treekernels.learning.validation import GroundTruth
from treekernels.models.values import gathered
from treekernels.pipeline.job import job
from treekernels.pipeline.value_files import read_values
from treekernels.utils.text import write_tsv

with job(snakemake) as (input, output, params):
    data, training = Dataset.load(input.dataset), params.training
    values = gathered(params.kernels, list(map(read_values, input.kernels)), takes_vectors=False)
    targets = GroundTruth.of(data.train, training.task.scored, training.folds, training.seed)
    targets.metric, targets.names = training.metric, name_count(data)
    test = [row.gold for row in data.test]
    points = learning_curve(training.fit, values, targets, test, params.metric, **params.draws)
    write_tsv(output.curve, pd.DataFrame(points, columns=["size", "seed", "value"]))
