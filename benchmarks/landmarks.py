"""Accuracy and time on UIUC against the number of landmarks, through the workflow on one core.

    python benchmarks/landmarks.py

Run it in the project's root, after the default run. The last row is the exact kernel, which is
computed and trained again.
"""

import argparse
from pathlib import Path

import pandas as pd
from jobs import run_workflow

from treekernels import load_model

MODEL = "csptk_sum_clct"


def main():
    argparse.ArgumentParser(description=__doc__.splitlines()[0]).parse_args()
    print("landmarks\tcross-validated\ttest\tkernel seconds\ttraining seconds")
    for landmarks in (100, 250, 500, 1000, 2000, 4000, None):
        tasks = {"msrvid": None, "uiuc": {"models": [MODEL], "landmarks": landmarks}}
        config = {"name": f"landmarks-{landmarks}".lower(), "tasks": tasks}
        seconds = run_workflow(config, "--forcerun", "compute_matrix").seconds
        results = Path("results", config["name"], "uiuc")
        validated = 100 * load_model(results / "models" / MODEL).cv_score_
        test = pd.read_csv(results / "scores.tsv", sep="\t").value[0]
        figures = validated, test, seconds.compute_matrix, seconds.train_model
        print(landmarks or "exact", *(f"{each:.1f}" for each in figures), sep="\t", flush=True)


if __name__ == "__main__":
    main()
