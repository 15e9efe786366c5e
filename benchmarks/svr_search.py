"""The SVR's search on 500 pairs, beside the same search with LIBSVM for each fold's fit.

    python benchmarks/svr_search.py

Run it in the project's root after the default run, whose kernel values for MSRvid it takes.
"""

import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

from treekernels.data.datasets import Dataset
from treekernels.learning import regression
from treekernels.learning.validation import Targets
from treekernels.learning.weights import Values
from treekernels.models.config import default_config
from treekernels.pipeline.value_files import read_values
from treekernels.storage.models import read_record

PAIRS = 500


def searched(values, targets):
    grid = {name: default_config()["svr"][name] for name in ("C", "epsilon", "gamma")}
    start = time.process_time()
    record = regression.train_svr(values, targets, **grid)[1]
    return time.process_time() - start, record


def main():
    print("| Model | CPU seconds | With LIBSVM | Ratio | Same choice | Largest difference |")
    print("|---|---|---|---|---|---|")
    for index, model in enumerate(sorted(Path("results/msrvid/models").glob("svr_*"))):
        record = read_record(model)
        features = np.column_stack([*map(read_values, record["values"])])[:PAIRS].astype(float)
        rows = Dataset.load(record["dataset"]).train[:PAIRS]
        task = Values(features, features, {}), Targets.of(rows, True, folds=5, seed=0)
        if not index:
            searched(*task)  # to load the solver
        seconds, own = searched(*task)
        with patch.object(regression, "MOST_ROWS", 0):
            theirs, other = searched(*task)
        difference = abs(np.subtract(own["held_out"], other["held_out"])).max()
        cells = f"{seconds:.2f}", f"{theirs:.2f}", f"{theirs / seconds:.1f}"
        cells += own["chosen"] == other["chosen"], f"{difference:.4f}"
        print(f"| `{model.name}`", *cells, sep=" | ", end=" |\n")


if __name__ == "__main__":
    main()
