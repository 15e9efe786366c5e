"""The search of the default run's SVRs, beside the same search with scikit-learn.

    python benchmarks/svr_search.py

Run it in the project's root after the default run, whose kernel values for MSRvid it takes.
"""

import time
from pathlib import Path

import numpy as np
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from treekernels.data.datasets import Dataset
from treekernels.learning.regression import DEFAULTS, train_svr
from treekernels.learning.validation import GroundTruth
from treekernels.learning.weights import Values
from treekernels.models.config import default_config
from treekernels.models.values import pair_features
from treekernels.storage.models import read_model

GRID = DEFAULTS | {"gamma": default_config()["svr"]["gamma"]}


def ours(features, truth):
    return train_svr(Values(features, features, {}), truth, **GRID)[1].chosen


def scikit_learns(features, truth):
    kernels = [SVR(gamma=gamma) if gamma else SVR(kernel="linear") for gamma in GRID["gamma"]]
    search = GridSearchCV(
        make_pipeline(StandardScaler(), SVR()),
        {"svr": kernels, "svr__C": GRID["C"], "svr__epsilon": GRID["epsilon"]},
        scoring="neg_mean_squared_error",
        cv=PredefinedSplit(truth.fold),
    )
    best = search.fit(features, truth.gold).best_estimator_["svr"]
    gamma = 0 if best.kernel == "linear" else best.gamma
    return {"C": best.C, "epsilon": best.epsilon, "gamma": gamma}


def timed(search, *task):
    start = time.process_time()
    chosen = search(*task)
    return time.process_time() - start, chosen


def main():
    print("| Model | CPU seconds | With scikit-learn | Same choice |\n|---|---|---|---|")
    for index, model in enumerate(sorted(Path("results/msrvid/models").glob("svr_*"))):
        stored = read_model(model)
        rows = Dataset.load(stored.stages["dataset"]).train
        forests = stored.forests(stored.texts_of(rows))
        features = np.column_stack([*map(pair_features, stored.parts, forests)]).astype("f4")
        task = features.astype(float), GroundTruth.of(rows, scored=True, folds=5, seed=0)
        if not index:
            ours(*task)  # to load the solver
        (seconds, chosen), (theirs, other) = timed(ours, *task), timed(scikit_learns, *task)
        print(f"| `{model.name}` | {seconds:.2f} | {theirs:.2f} | {chosen == other} |", flush=True)


if __name__ == "__main__":
    main()
