"""`WordSpace`: making it, looking words up, and its stored folder."""

import json

import numpy as np
import pytest

from treekernels import InputError, WordSpace


@pytest.fixture
def folder(tmp_path):
    WordSpace(["cat", "dog"], [[1, 0], [3, 4]]).save(tmp_path / "space")
    return tmp_path / "space"


def test_saving_replaces_a_stored_space(folder):
    (space := WordSpace(["a", "é b"], [[1, 2], [3, 4]])).save(folder)
    assert WordSpace.load(folder) == space


@pytest.mark.parametrize("taken", ["..", ".", "notes.txt"])
def test_saving_replaces_nothing_else(folder, taken):
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="exists and is not a stored word space"):
        WordSpace(["a"], [[1]]).save((folder / taken).resolve())


def test_an_emptied_file_is_refused(folder):
    (folder / "vectors.npy").write_bytes(b"")
    with pytest.raises(InputError, match="not a whole"):
        WordSpace.load(folder)


def test_a_later_version_is_refused(folder):
    header = json.loads((folder / "header.json").read_text())
    (folder / "header.json").write_text(json.dumps(header | {"version": 2}))
    with pytest.raises(InputError, match="version 2"):
        WordSpace.load(folder)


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


def test_cased_keys_are_the_last_resort():
    space = WordSpace(["Paris", "PARIS", "Bill", "bill", "bill::v"], np.eye(5))
    found = [space[key].argmax() for key in ("paris::n", "paris", "PARIS", "bill::n", "bill::v")]
    assert found == [0, 0, 1, 3, 4]
    assert "rome::n" not in space
    assert len(space) == 5


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_batches_change_no_bit_and_spare_the_callers_array(dtype, order):
    given = np.random.default_rng(0).normal(size=(4097, 30)).astype(dtype, order=order)
    given[::1000] = 0
    before, kept = given.copy(), np.flatnonzero(given.any(axis=1))
    space = WordSpace([str(row) for row in range(len(given))], given)
    whole = given.astype("f8")
    expected = (whole[kept] / np.linalg.norm(whole, axis=1)[kept, None]).astype("f4")
    assert list(space) == [str(row) for row in kept]
    assert np.array_equal(list(space.values()), expected)
    assert np.array_equal(given, before)
    assert given.flags.writeable
