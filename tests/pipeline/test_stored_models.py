"""Putting a trained model among a config's results."""

from pathlib import Path

import numpy as np
import pytest

from treekernels.learning.intervals import Score
from treekernels.learning.validation import FitRecord
from treekernels.pipeline.stored_models import store_best, store_only
from treekernels.storage.format import Codec
from treekernels.storage.models import FORMAT, read_record


def test_a_stored_model_shares_only_the_arrays():
    """A shared time stamp would make the trained model look new to other configs."""
    FORMAT.save("trained", {"validated": 1}, weights=np.ones(3))
    Path("trained/.snakemake_timestamp").touch()
    store_only("trained", "stored")
    shared = {file.name: file.samefile(f"trained/{file.name}") for file in Path("stored").iterdir()}
    assert shared == {"header.json": False, "weights.npy": True}
    assert FORMAT.load("stored")[0] == {"validated": 1}


@pytest.mark.parametrize(
    ("scores", "best"), [([np.nan, -1, -0.5], "c"), ([1, 2, 2], "b"), ([np.nan] * 3, "a")]
)
def test_the_first_with_the_best_score_is_selected(scores, best):
    for name, score in zip("abc", scores, strict=True):
        FORMAT.save(
            name, {"record": Codec().serialize(FitRecord(Score(score))), "from": name, "sha256": ""}
        )
    store_best("abc", "abc", "stored")
    assert read_record("stored").selected == FORMAT.load("stored")[0]["from"] == best
