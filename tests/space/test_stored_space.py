import json

import numpy as np
import pytest

from treekernels import InputError, WordSpace


@pytest.fixture
def folder(tmp_path):
    WordSpace(["cat", "dog"], [[1, 0], [3, 4]]).save(tmp_path / "space")
    return tmp_path / "space"


@pytest.mark.parametrize(
    ("vectors", "cause"),
    [
        (np.float32([[1, 0], [np.nan, 1]]), "'dog' is not finite"),
        (np.float32([[-np.inf, 0], [0, 1]]), "'cat' is not finite"),
        (np.float32([[1, 0], [0, 0]]), "'dog' is not of unit length"),
        (np.float32([[1, 0], [1e30, 0]]), "'dog' is not of unit length"),
        (np.float32([[1, 0]]), "differ in number"),
        (np.float32([1, 1]), "not a matrix"),
        (np.array([["a"], ["b"]]), "not a matrix"),
    ],
)
def test_damaged_vectors_are_refused(folder, vectors, cause):
    np.save(folder / "vectors.npy", vectors)
    with pytest.raises(InputError, match=f"space: .*{cause}"):
        WordSpace.load(folder)


@pytest.mark.parametrize("info", [{}, [], {"keys": ["cat", "cat"]}, {"keys": ["cat", []]}])
def test_damaged_keys_are_refused(folder, info):
    header = json.loads((folder / "header.json").read_text())
    (folder / "header.json").write_text(json.dumps(header | {"info": info}))
    with pytest.raises(InputError, match="space: "):
        WordSpace.load(folder)


@pytest.mark.parametrize("scale", [1e-170, 1e170])
def test_only_a_vectors_direction_counts(scale):
    assert WordSpace(["a"], [[3 * scale, 4 * scale]])["a"] == pytest.approx([0.6, 0.8])
