"""The workflow takes up a folder of results that the first release left."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml
from workflows import warm_environment

HERE = Path(__file__).parent


def run(folder, *arguments):
    command = [sys.executable, "-c", "from treekernels.cli import main; main()", "run", *arguments]
    env = os.environ | warm_environment()
    result = subprocess.run(
        command, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert result.returncode == 0, result.stdout


def test_released_results_are_taken_up_under_a_changed_setting(tmp_path):
    folder = shutil.copytree(HERE / "run", tmp_path / "run")
    before = [path for path in folder.glob("res*/**/*") if ".stamps" not in path.parts]
    # Only the SVM on pairs has a gamma. With next to none, it gives every row the same class.
    changes = {"svm": {"gamma": [0.00001]}, "tasks": {"captions": None}}
    (folder / "changes.yaml").write_text(yaml.safe_dump(changes))
    changed = "results/kept/matches/predictions/svm_bow.tsv"
    unchanged = "results/kept/questions/predictions/ptk_grct.tsv"
    run(folder, changed, unchanged, "--configfile", "config.yaml", "changes.yaml")
    assert pd.read_csv(HERE / "run" / changed, sep="\t").predicted.nunique() == 2
    assert pd.read_csv(folder / changed, sep="\t").predicted.nunique() == 1
    assert (folder / unchanged).read_text() == (HERE / "run" / unchanged).read_text()
    assert [path for path in before if not path.exists()] == []
