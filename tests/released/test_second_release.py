"""The models, the index and the bundles that commit 161c796 stored give the values that it gave."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.base import clone

from treekernels import SearchIndex, bundle, cli, load_model

KEPT = Path(__file__).parent / "161c796"
MODELS = KEPT / "models"
SAMPLES = {path.stem: json.loads(path.read_text()) for path in sorted(MODELS.glob("*.json"))}
INDEX = json.loads((KEPT / "index.json").read_text())
TOLERANCE = {"rtol": 1e-4, "atol": 1e-4}

# Their shares or thresholds move a little, since held-out rows are now grouped and centred.
VALIDATED_ANEW = (
    "auto_indicators",
    "auto_relation_label_sets",
    "auto_text_label_sets",
    "auto_text_trees",
)

each_model = pytest.mark.parametrize("name", SAMPLES)


@cache
def opened(name):
    return load_model(MODELS / name)


def rows(name, key):
    """JSON holds a pair as a list."""
    return [tuple(row) if isinstance(row, list) else row for row in SAMPLES[name][key]]


def as_json(value):
    return json.loads(json.dumps(value, default=lambda array: array.tolist()))


def assert_gives(model, new, values, tolerance=TOLERANCE):
    """`values` has the result of each method on the new rows, and each fitted attribute."""
    for member, expected in values.items():
        found = getattr(model, member)
        found = found(new) if callable(found) else found
        if member == "best_params_":
            assert found == pytest.approx(expected, abs=1e-4)
        elif np.asarray(found).dtype.kind == "f":
            np.testing.assert_allclose(found, expected, **tolerance, err_msg=member)
        else:
            assert as_json(found) == expected, member


def assert_predicts(output, name):
    predicted = pd.read_csv(StringIO(output), sep="\t").predicted.tolist()
    expected = SAMPLES[name]["values"]["predict"]
    if isinstance(expected[0], list):
        expected = [";".join(labels) for labels in expected]
    assert predicted == pytest.approx(expected, abs=1e-4)


def new_rows_file(name, folder):
    new = rows(name, "new")
    columns = ["text"] if isinstance(new[0], str) else ["text_a", "text_b"]
    pd.DataFrame(new, columns=columns).to_csv(path := folder / "new.csv", index=False)
    return str(path)


@each_model
def test_a_model_gives_its_values(name):
    assert type(opened(name)).__name__ == SAMPLES[name]["estimator"]
    assert_gives(opened(name), rows(name, "new"), SAMPLES[name]["values"])


@each_model
def test_a_model_saved_again_gives_its_values(name, tmp_path):
    opened(name).save(tmp_path / "model")
    assert_gives(load_model(tmp_path / "model"), rows(name, "new"), SAMPLES[name]["values"])


@each_model
def test_a_clone_trains_to_the_same_model(name):
    y = np.array(SAMPLES[name]["y"]) if name == "auto_indicators" else rows(name, "y")
    model = clone(opened(name)).fit(rows(name, "X"), y)
    if name == "auto_landmarks":  # its kernels now have vectors
        assert "Form: linear" in model.report() and model.landmarks == opened(name).landmarks
        return
    tolerance = {"atol": 0.15} if name in VALIDATED_ANEW else TOLERANCE
    assert_gives(model, rows(name, "new"), SAMPLES[name]["retrained"], tolerance)


@pytest.mark.parametrize("name", [name for name in SAMPLES if SAMPLES[name]["parameters"]])
def test_a_model_keeps_the_parameters_that_it_was_given(name):
    given, found = SAMPLES[name]["parameters"], opened(name).get_params()
    assert as_json({key: found[key] for key in given}) == given


@pytest.mark.parametrize("name", [name for name in SAMPLES if SAMPLES[name]["explains"]])
def test_an_explanation_names_the_likeliest_label_or_the_score(name):
    values = SAMPLES[name]["values"]
    shown = str(opened(name).explain(rows(name, "new")[0]))
    if "classes_" in values:
        assert str(values["classes_"][np.argmax(values["predict_proba"][0])]) in shown
    else:
        assert f"{values['predict'][0]:.3f}"[:-1] in shown


@pytest.mark.parametrize(
    "name", ["auto_text_classes", "auto_relations", "auto_pair_label_sets", "auto_pair_scores"]
)
def test_the_command_predicts_with_a_model(name, tmp_path, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    arguments = ["predict", str(MODELS / name), new_rows_file(name, tmp_path)]
    result = CliRunner().invoke(cli.main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert_predicts(result.stdout, name)


def assert_finds_its_hits(index):
    for search in INDEX["searches"]:
        hits = index.search(search["query"], **search["options"])
        # By row, since two hits have the same score.
        expected = {(hit["row"], hit["text"]): hit["score"] for hit in search["hits"]}
        assert {(hit.row, hit.text): hit.score for hit in hits} == pytest.approx(expected, abs=1e-4)


def test_an_index_finds_its_hits():
    assert_finds_its_hits(SearchIndex.load(KEPT / "index", INDEX["texts"]))


def test_an_index_saved_again_finds_its_hits(tmp_path):
    SearchIndex.load(KEPT / "index").save(tmp_path / "index")
    assert_finds_its_hits(SearchIndex.load(tmp_path / "index", INDEX["texts"]))


@pytest.fixture(scope="module")
def whole_bundle(tmp_path_factory):
    """The sample with its encoder and parser, which a new bundle of its model brings."""
    folder = tmp_path_factory.mktemp("bundles")
    bundle(opened("auto_text_trees"), new := folder / "new")
    kept = shutil.copytree(KEPT / "bundle", folder / "kept")
    [encoder] = new.glob("encoder-*")
    [digest] = json.loads((kept / "bundle.json").read_text())["encoders"].values()
    encoder.rename(kept / f"encoder-{digest}")
    (new / "parser").rename(kept / "parser")
    yield kept
    shutil.rmtree(folder)  # 150 MB


def test_a_bundle_gives_its_values(whole_bundle):
    name = "auto_text_trees"
    assert_gives(load_model(whole_bundle), rows(name, "new"), SAMPLES[name]["values"])


def test_a_bundle_predicts_offline_with_empty_caches(whole_bundle, tmp_path):
    bare = {"TREEKERNELS_CACHE": str(tmp_path / "cache"), "HF_HUB_CACHE": str(tmp_path / "hub")}
    command = [sys.executable, "-c", "from treekernels.cli import main; main()", "predict"]
    command += [whole_bundle, new_rows_file("auto_text_trees", tmp_path), "--offline"]
    output = subprocess.check_output(command, env=os.environ | bare, text=True)
    assert_predicts(output, "auto_text_trees")
