"""Estimators that the released code saved give the numbers that it gave."""

import json
from pathlib import Path

import numpy as np
import pytest

from treekernels import Tree, load_model

KEPT = Path(__file__).parent / "estimators/1"
EXPECTED = json.loads((KEPT / "further.json").read_text())


def assert_classifies(model, rows, expected):
    np.testing.assert_allclose(model.decision_function(rows), expected["values"], atol=1e-4)
    assert model.predict(rows).tolist() == expected["predicted"]
    assert (model.best_params_, model.cv_score_) == (expected["best_params"], expected["cv_score"])
    why = model.explain(rows[0])
    for name, value in expected["explanation"].items():
        found = getattr(why, name)
        if isinstance(value, list):
            found = sorted(part.contribution for part in found)
        assert found == pytest.approx(value, abs=1e-4), name


@pytest.mark.parametrize("name", ["landmarks", "combined"])
def test_a_classifier_of_trees(name):
    trees = list(map(Tree.parse, EXPECTED[name]["rows"]))
    assert_classifies(load_model(KEPT / name), trees, EXPECTED[name])


def test_a_classifier_of_texts(small_parser):
    model = load_model(KEPT / "parsing", parser_folder=small_parser.folder)
    assert_classifies(model, EXPECTED["parsing"]["rows"], EXPECTED["parsing"])


def test_a_regressor_without_kernels():
    model, expected = load_model(KEPT / "bags"), EXPECTED["bags"]
    pairs = [tuple(map(Tree.parse, pair)) for pair in expected["rows"]]
    np.testing.assert_allclose(model.predict(pairs), expected["values"], atol=1e-4)
    assert (model.best_params_, model.cv_score_) == (expected["best_params"], expected["cv_score"])
