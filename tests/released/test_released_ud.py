"""What 161c796 stored goes on building trees from Universal Dependencies as it did."""

import json
from pathlib import Path

import conllu
import numpy as np
import pytest
from sklearn.base import clone

from treekernels import SearchIndex, load_model, tree_from

KEPT = Path(__file__).parent / "161c796/ud"
VALUES = json.loads((KEPT / "values.json").read_text())
PARSES = conllu.parse((KEPT / "parses.conllu").read_text())


def test_a_model_keeps_its_trees_until_it_is_trained_again(tmp_path):
    (model := load_model(KEPT / "model")).save(tmp_path / "saved")
    for each in model, load_model(tmp_path / "saved"):
        np.testing.assert_allclose(each.decision_function(PARSES), VALUES["decisions"], atol=1e-6)
    trees = [tree_from(each, "lct") for each in PARSES]
    found, expected = (clone(model).fit(X, list("aaabbb")) for X in (PARSES, trees))
    np.testing.assert_allclose(found.decision_function(PARSES), expected.decision_function(trees))


def test_an_index_keeps_its_trees_also_when_saved_again(tmp_path):
    SearchIndex.load(KEPT / "index").save(tmp_path / "index")
    for folder in KEPT, tmp_path:
        hits = SearchIndex.load(folder / "index", PARSES).search(PARSES[0])
        assert [hit.score for hit in hits] == pytest.approx(VALUES["scores"], abs=1e-6)
