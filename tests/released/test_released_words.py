"""What 161c796 stored goes on cutting texts, and finding words in its space, as it did."""

import json
from pathlib import Path

import numpy as np
import pytest

from treekernels import SearchIndex, Tree, load_model

KEPT = Path(__file__).parent / "161c796/words"
SAMPLES = json.loads((KEPT / "values.json").read_text("utf-8"))


@pytest.mark.parametrize("name", ["marks", "marks_in_relations", "tagged_keys"])
def test_a_model_gives_its_values_also_when_saved_again(name, tmp_path):
    load_model(KEPT / name).save(tmp_path / name)
    new = SAMPLES[name].get("new") or list(map(Tree.parse, SAMPLES[name]["trees"]))
    for folder in KEPT, tmp_path:
        found = load_model(folder / name).decision_function(new)
        np.testing.assert_allclose(found, SAMPLES[name]["values"], atol=1e-5)


def test_an_index_gives_its_scores_also_when_saved_again(tmp_path):
    SearchIndex.load(KEPT / "index").save(tmp_path / "index")
    for index in map(SearchIndex.load, (KEPT / "index", tmp_path / "index")):
        for query, scores in zip(*SAMPLES["index"].values(), strict=True):
            assert [hit.score for hit in index.search(query)] == pytest.approx(scores, abs=1e-5)
