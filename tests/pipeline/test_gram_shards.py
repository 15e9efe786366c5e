"""A matrix that is computed in shards equals the one computed whole."""

import numpy as np
import pytest
from own_code import SharedLabels
from samples import random_trees

from treekernels import CSPTK, PTK, DistributedTrees, InputError, Tree, WordSpace
from treekernels.kernels.distributed_trees import Distributed
from treekernels.kernels.engine import panels, tiler
from treekernels.pipeline import gram_shards
from treekernels.pipeline.value_files import FORMAT, read_values
from treekernels.trees.forest import Forest
from treekernels.trees.tree_file import read_trees, write_trees

LEMMAS = [f"w{i}" for i in range(300)]
SPACE = WordSpace(LEMMAS[:280], np.random.default_rng(0).normal(0.1, 1, (280, 50)))


@pytest.fixture(scope="module")
def forest():
    trees = random_trees(700, "clct", LEMMAS, "abc", longest=12)
    assert sum(tree.size for tree in trees) > 2 * panels.SIZES.block_nodes
    return trees


@pytest.fixture(scope="module")
def stored(forest, tmp_path_factory):
    write_trees(path := tmp_path_factory.mktemp("forest") / "trees", forest)
    return read_trees(path)


@pytest.mark.parametrize("landmarks", [None, list(range(0, 700, 2))], ids=["all", "landmarks"])
@pytest.mark.parametrize("shards", [1, 2, 5])
def test_shards_change_no_value(forest, stored, shards, landmarks, tmp_path, monkeypatch):
    monkeypatch.setattr(tiler, "WORTH_THREADS", 0)  # so that even these few tiles go through joblib
    paths = [tmp_path / str(shard) for shard in range(shards)]
    for shard, path in enumerate(paths):
        kernel = CSPTK(SPACE, n_jobs=1 + shard % 2)
        gram_shards.write_shard(path, kernel, stored, shard, shards, landmarks)
    gram_shards.merge(paths, tmp_path / "gram")
    expected = CSPTK(SPACE)(forest, landmarks and [forest[row] for row in landmarks])
    assert np.array_equal(read_values(tmp_path / "gram"), expected.astype(np.float32))
    assert np.array_equal(FORMAT.load(tmp_path / "gram")[1].get("landmarks"), landmarks)


@pytest.mark.parametrize("most_held", [0, 50])
def test_a_single_shard_leaves_only_the_matrix(forest, stored, most_held, tmp_path, monkeypatch):
    monkeypatch.setattr(gram_shards, "MOST_HELD", most_held)
    gram_shards.write_matrix(tmp_path / "gram", PTK(), stored[:50])
    assert np.array_equal(read_values(tmp_path / "gram"), PTK()(forest[:50]).astype(np.float32))
    assert list(tmp_path.iterdir()) == [tmp_path / "gram"]


def test_shards_hold_the_lower_triangle_alone(forest, stored, tmp_path):
    gram_shards.write_shard(tmp_path / "0", PTK(), stored, 0, 1)
    arrays = gram_shards.SHARD.load(tmp_path / "0")[1]
    top, _, left, _ = arrays["bounds"].T
    assert (top >= left).all() and (top > left).any()
    assert arrays["values"].size < 0.75 * len(forest) ** 2


def test_a_missing_shard_or_tile_is_noticed(stored, tmp_path):
    shard = tmp_path / "0"
    gram_shards.write_shard(shard, PTK(), stored, 0, 2)
    with pytest.raises(InputError, match="not shard 1 of 1"):
        gram_shards.merge([shard], tmp_path / "gram")
    gram_shards.write_shard(shard, PTK(), stored, 0, 1)
    np.save(shard / "bounds.npy", np.load(shard / "bounds.npy")[:-1])
    with pytest.raises(InputError, match="leave gaps"):
        gram_shards.merge([shard], tmp_path / "gram")
    assert not (tmp_path / "gram").exists()


def test_shards_change_no_vector(forest, stored, tmp_path):
    paths = [tmp_path / str(shard) for shard in range(3)]
    for shard, path in enumerate(paths):
        gram_shards.write_shard(path, Distributed(CSPTK(SPACE), 128, 5), stored, shard, 3)
    gram_shards.merge(paths, tmp_path / "vectors")
    expected = DistributedTrees(CSPTK(SPACE), 128, 5).transform(forest)
    assert np.array_equal(read_values(tmp_path / "vectors"), expected)


@pytest.mark.parametrize("landmarks", [None, [1, 8, 20]], ids=["all", "landmarks"])
def test_a_users_kernel_is_shared_among_the_shards(stored, landmarks, tmp_path, monkeypatch):
    monkeypatch.setattr(gram_shards, "BAND_TREES", 7)
    paths, trees = [tmp_path / str(shard) for shard in range(3)], stored[:30]
    for shard, path in enumerate(paths):
        gram_shards.write_shard(path, SharedLabels(), trees, shard, 3, landmarks)
        assert 0 < gram_shards.SHARD.load(path)[1]["values"].size < 30 * 30 / 3
    gram_shards.merge(paths, tmp_path / "gram")
    expected = SharedLabels()(trees, landmarks and trees.take(landmarks))
    np.testing.assert_allclose(read_values(tmp_path / "gram"), expected, rtol=1e-6)
    with pytest.raises(InputError, match="too large to learn from"):
        gram_shards.write_shard(tmp_path / "large", 1e39 * SharedLabels(), trees, 0, 1, landmarks)


def test_the_shards_of_70000_trees_have_each_lower_cell_once(monkeypatch):
    """With the real blocks and shards, and no kernel."""
    engine, tiles = PTK(normalize=False)._tiler(), []

    monkeypatch.setattr(tiler, "compute_tile", lambda *_: (-1, -1))
    forest = Forest.of([Tree("S", [Tree(f"x{n}") for n in range(30)])]).take([0] * 70_000)
    for shard in range(7):
        engine.triangle(forest, lambda rows, columns, _: tiles.append((rows, columns)), shard, 7)
    assert len({(rows.start, columns.start) for rows, columns in tiles}) == len(tiles)
    assert all(rows.start >= columns.start for rows, columns in tiles)
    sides = [(a.stop - a.start, b.stop - b.start, a == b) for a, b in tiles]
    assert sum(a * (a + 1) // 2 if diagonal else a * b for a, b, diagonal in sides) == 2_450_035_000
