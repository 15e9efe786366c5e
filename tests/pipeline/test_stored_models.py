"""Putting a trained model among a config's results."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from treekernels.learning.intervals import Score
from treekernels.learning.validation import FitRecord
from treekernels.pipeline.stored_models import store_best, store_only
from treekernels.storage.format import Codec
from treekernels.storage.models import FORMAT, read_record

OUTPUT = SimpleNamespace(model="stored", predictions="stored.tsv")


def test_a_stored_model_shares_only_the_arrays():
    """A shared time stamp would make the trained model look new to other configs."""
    FORMAT.save("trained", {"validated": 1}, weights=np.ones(3))
    Path("trained/.snakemake_timestamp").touch()
    Path("trained.tsv").write_text("rows")
    store_only("trained", "trained.tsv", OUTPUT)
    assert Path("stored.tsv").read_text() == "rows" and not Path("stored.tsv").samefile(
        "trained.tsv"
    )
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
        Path(f"{name}.tsv").write_text(name)
    store_best("abc", ["a.tsv", "b.tsv", "c.tsv"], "abc", OUTPUT)
    assert Path("stored.tsv").read_text() == best
    assert read_record("stored").selected == FORMAT.load("stored")[0]["from"] == best
