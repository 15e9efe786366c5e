import numpy as np
import pandas as pd

from treekernels.data.datasets import Dataset
from treekernels.learning.search import Targets
from treekernels.learning.weighted_sum import learning_curve
from treekernels.models.model import gathered
from treekernels.pipeline.job import job
from treekernels.pipeline.value_files import read_values
from treekernels.utils.tsv import write_tsv

with job(snakemake) as (input, output, params):
    data, training = Dataset.load(input.dataset), params.training
    values = gathered(params.kernels, list(map(read_values, input.kernels)), takes_vectors=False)
    targets = Targets.of(data.train, training.task.scored, training.folds, training.seed)
    test = np.array([row.gold for row in data.test])
    points = learning_curve(values, targets, test, params.metric, **params.draws, **training.grid)
    write_tsv(output.curve, pd.DataFrame(points, columns=["size", "seed", "value"]))
