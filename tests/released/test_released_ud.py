"""What 161c796 stored goes on building trees from Universal Dependencies as it did."""

import json
from pathlib import Path

import conllu
import numpy as np
import pytest
from sklearn.base import clone

from treekernels import SearchIndex, load_model, tree_from
from treekernels.analysis.search import FORMAT
from treekernels.parsing.documents import sentence_of
from treekernels.trees.forms import build_tree
from treekernels.trees.sentence import as_released
from treekernels.trees.tree_file import unpacked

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


def test_an_indexs_packed_trees_are_read_and_not_built_again(monkeypatch):
    _, arrays = FORMAT.load(KEPT / "index")
    trees = [build_tree(as_released(sentence_of(each)), "grct") for each in PARSES]
    assert unpacked(arrays, "grct", nodes := sum(tree.size for tree in trees)) == trees
    cyclic = {"trees-grct.child": np.full_like(arrays["trees-grct.child"], trees[0].size)}
    for damaged, most in (arrays, nodes - 1), (arrays | cyclic, nodes):
        with pytest.raises(ValueError, match="do not hold together"):
            unpacked(damaged, "grct", most)

    monkeypatch.delattr("treekernels.storage.migrations.forest_of")
    [hit] = SearchIndex.load(KEPT / "index").search(PARSES[0], 1)
    assert ("Lima", "Lima") in hit.words
