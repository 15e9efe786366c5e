"""A kernel and a similarity in the user's files, through the whole workflow."""

import re
import shutil
from pathlib import Path

import numpy as np
import own_code
import pytest
from own_code import SharedLabels, same_initial
from workflows import (
    SAMPLE,
    assert_models_take_texts,
    copy_of,
    finished_jobs,
    rules_planned,
    snakemake,
    table,
    texts_and_gold,
)

from treekernels import SPTK, TextClassifier, TreeMaker, load_model

OVERRIDES = {
    "kernels": {
        "labels": {
            "file": "kernels.py",
            "class": "SharedLabels",
            "options": {"decay": 0.001},
            "tuning": {"decay": [0.5]},
        },
        "spelt": {
            "kernel": "sptk_lct",
            "similarity": {"file": "similarity.py", "function": "same_initial"},
        },
    },
    "tuning": {"select": True},
    "tasks": {
        "questions": {"models": ["ptk_lct", "tuned_labels+spelt"]},
        "captions": None,
    },
}


@pytest.fixture(scope="module")
def run(first_run, tmp_path_factory):
    folder = copy_of(first_run[0], tmp_path_factory.mktemp("own code"))
    shutil.copy(own_code.__file__, folder / "kernels.py")
    (folder / "similarity.py").write_text(Path(own_code.__file__).read_text() + "# another file\n")
    result = snakemake(folder, overrides=OVERRIDES)
    assert result.returncode == 0, result.stdout
    return folder, result.stdout


def test_it_is_tuned_sharded_and_summed_as_its_objects_would_be(run, small_parser):
    folder, output = run
    own = [rule for message, rule in finished_jobs(output) if "-tuned_labels-" in message]
    assert own == ["tune_kernel", "compute_shard", "compute_shard", "merge_shards"]
    files = [folder / "kernels.py", folder / "similarity.py"]
    model = folder / "results/sample/questions/models/tuned_labels+spelt"
    model = load_model(model, operator_file=files)
    assert model._model.record.tuned == {"tuned_labels": {"decay": 0.5}}

    texts, labels = texts_and_gold(folder / SAMPLE["tasks"]["questions"]["train"])
    trees = TreeMaker("lct", parser=small_parser).transform(texts)
    kernel = SharedLabels(0.5) + SPTK(similarity=same_initial)
    expected = TextClassifier(kernel, C=model.best_params_["C"], folds=3).fit(trees, labels)
    np.testing.assert_allclose(
        model.decision_function(texts), expected.decision_function(trees), atol=0.01
    )


def test_it_is_tested_against_another_model_and_takes_raw_texts(run, tmp_path):
    results, files = run[0] / "results/sample", list(run[0].glob("*.py"))
    tests = table(results / "questions/comparisons.tsv").set_index(["model", "other"])
    scores = table(results / "questions/scores.tsv").set_index("model").value
    difference, p = tests.loc[("ptk_lct", "tuned_labels+spelt"), ["difference", "p"]]
    assert difference == pytest.approx(scores["ptk_lct"] - scores["tuned_labels+spelt"], abs=0.01)
    assert 0 < p <= 1
    rows = run[0] / SAMPLE["tasks"]["questions"]["test"]
    assert_models_take_texts(results, "questions", rows, tmp_path, operator_file=files)


@pytest.mark.parametrize(
    ("file", "kernel"), [("kernels.py", "tuned_labels"), ("similarity.py", "spelt")]
)
def test_an_edit_runs_only_what_uses_the_file(run, tmp_path, file, kernel):
    folder = copy_of(run[0], tmp_path)
    (folder / file).write_text((folder / file).read_text() + "EDITED = True\n")
    planned = snakemake(folder, "-n", overrides=OVERRIDES).stdout
    stages = re.findall(
        r"(?m)^.*(?:Tuning the kernel|the matrix|Training) (\S+?)-[0-9a-f]{10}", planned
    )
    assert set(stages) == {f"questions-{kernel}", "questions-tuned_labels+spelt"}
    assert not {"parse_dataset", "build_trees"} & rules_planned(planned).keys()
