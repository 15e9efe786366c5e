"""The released configs, rules and result paths, and a folder of released results."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from workflows import warm_environment

from treekernels.models.config import checked_config, read_config

HERE = Path(__file__).parent
OF_A_RUN = ["report.html", "tables.txt", "provenance.json", "space_scores.tsv", "full_additive"]


def todays_defaults():
    return checked_config(read_config(HERE.parents[1] / "config/config.yaml"))


def read(name):
    return yaml.safe_load((HERE / name).read_text())


def run(folder, *arguments):
    command = [sys.executable, "-c", "from treekernels.cli import main; main()", "run", *arguments]
    env = os.environ | warm_environment()
    result = subprocess.run(
        command, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert result.returncode == 0, result.stdout
    return result.stdout


def settings(config, above=""):
    for key, value in config.items():
        if isinstance(value, dict) and value:
            yield from settings(value, f"{above}{key}.")
        else:
            yield above + key, value


@pytest.fixture
def inputs(tmp_path):
    skipped = shutil.ignore_patterns("results", "resources")
    return shutil.copytree(HERE / "run", tmp_path / "run", ignore=skipped)


def test_each_key_has_its_released_default():
    today, released = dict(settings(todays_defaults())), dict(settings(read("defaults.yaml")))
    assert {key: today[key] for key in released} == released


def test_each_rule_is_there_under_the_default_config(tmp_path):
    listed = run(tmp_path, "--list-rules", "--configfile", "config/config.yaml")
    assert set(read("interface.yaml")["rules"]) <= set(re.findall(r"(?m)^\w+", listed))


def test_each_key_and_model_is_accepted_and_each_result_planned(inputs):
    (inputs / "mine.py").write_text("def compose(head, modifier):\n    return head\n")
    planned = run(inputs, "-n", "--configfile", HERE / "defaults.yaml", HERE / "everything.yaml")
    paths = [*OF_A_RUN, "texts/curves.tsv"]
    for name, task in read("everything.yaml")["tasks"].items():
        if task:
            paths += [f"{name}/scores.tsv", f"{name}/comparisons.tsv"]
            for model in [*task["models"], "selected", "selected_ppmi"]:
                paths += [f"{name}/models/{model}", f"{name}/predictions/{model}.tsv"]
    outputs = " ".join(re.findall(r"Missing output files: ([^;\n]*)", planned))
    assert set(paths) <= set(re.findall(r"results/everything/([^\s,]+)", outputs))


@pytest.mark.parametrize("name", ["all-models", "contextual", "paper", "wikitext"])
def test_a_ready_made_config_is_accepted(tmp_path, name):
    (tmp_path / "data/ukwac").mkdir(parents=True)
    shutil.copy(HERE / "run/corpus.txt", tmp_path / "data/ukwac")
    target = f"results/{name}/uiuc/predictions/csptk_sum_clct.tsv"
    profile = ["--profile", "workflow/profiles/slurm"] if name == "paper" else []
    assert target in run(tmp_path, target, "-n", *profile, "--configfile", f"config/{name}.yaml")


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
