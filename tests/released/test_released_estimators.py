"""The small models in estimators/ give the numbers that they gave when they were saved."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from explanations import assert_explains

from treekernels import Tree, load_model

KEPT = Path(__file__).parent / "estimators"
EXPECTED = json.loads((KEPT / "1/further.json").read_text())


def assert_classifies(model, rows, expected):
    np.testing.assert_allclose(model.decision_function(rows), expected["values"], atol=1e-4)
    assert model.predict(rows).tolist() == expected["predicted"]
    assert (model.best_params_, model.cv_score_) == (expected["best_params"], expected["cv_score"])
    assert assert_explains(model, rows[0]).label == expected["explanation"]["label"]


@pytest.mark.parametrize(
    ("version", "kind"), [*product([1, 2], ["texts", "scores", "pairs"]), (2, "combination")]
)
def test_a_model_of_each_version(version, kind):
    expected = json.loads((KEPT / f"{version}/expected.json").read_text())
    model, trees = load_model(KEPT / f"{version}/{kind}"), list(map(Tree.parse, expected["trees"]))
    rows = trees if kind in ("texts", "combination") else [(trees[0], tree) for tree in trees]
    values = model.predict(rows) if kind == "scores" else model.decision_function(rows)
    np.testing.assert_allclose(values, expected[kind], atol=1e-5)


@pytest.mark.parametrize("name", ["landmarks", "combined"])
def test_a_classifier_of_trees(name):
    trees = list(map(Tree.parse, EXPECTED[name]["rows"]))
    assert_classifies(load_model(KEPT / "1" / name), trees, EXPECTED[name])


def test_a_classifier_of_texts(small_parser):
    model = load_model(KEPT / "1/parsing", parser_folder=small_parser.folder)
    assert_classifies(model, EXPECTED["parsing"]["rows"], EXPECTED["parsing"])


def test_a_regressor_without_kernels():
    model, expected = load_model(KEPT / "1/bags"), EXPECTED["bags"]
    pairs = [tuple(map(Tree.parse, pair)) for pair in expected["rows"]]
    np.testing.assert_allclose(model.predict(pairs), expected["values"], atol=1e-4)
    assert (model.best_params_, model.cv_score_) == (expected["best_params"], expected["cv_score"])
