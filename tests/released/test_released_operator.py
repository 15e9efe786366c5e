"""A model of 161c796 with a config's own operator opens, and runs only a file that is named."""

import json
from pathlib import Path

import numpy as np
import pytest

from treekernels import InputError, Tree, load_model

KEPT = Path(__file__).parent / "161c796/operator"


def test_it_gives_the_same_decisions(tmp_path, caplog):
    sample = json.loads((KEPT / "expected.json").read_text())
    trees, file = list(map(Tree.parse, sample["new"])), tmp_path / "operators.py"
    file.write_text(sample["source"])
    found = load_model(KEPT / "model", operator_file=file).decision_function(trees)
    np.testing.assert_allclose(found, sample["decisions"], atol=1e-5)
    assert "is not the file" not in caplog.text
    with pytest.raises(InputError, match="--operator-file"):
        load_model(KEPT / "model").predict(trees)
