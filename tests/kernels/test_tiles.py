"""Blocks and tiles bound the work and the memory, and change no value."""

import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from forests import SPACE

from treekernels import CSPTK, PTK, SPTK, SSTK, STK, Tree
from treekernels.kernels.engine import delta, encoding, pairwise, panels, tiler
from treekernels.trees.forest import Forest
from treekernels.trees.tree_file import write_trees


def test_all_calls_agree_across_blocks(forest):
    kernel = CSPTK(SPACE, threshold=0)
    gram, full = kernel(forest), kernel(forest, forest)
    np.testing.assert_allclose(full, full.T, atol=1e-6)
    np.testing.assert_allclose(full, gram, atol=1e-6)
    np.testing.assert_allclose(kernel(forest[400:], forest[:333]), gram[400:, :333], atol=1e-6)
    paired = kernel.paired(forest, forest[::-1])
    np.testing.assert_allclose(paired, gram[:, ::-1].diagonal(), atol=1e-6)


@pytest.mark.parametrize("room", [0, 30_000, 10**9])
def test_tuning_takes_the_cosines_once(forest, monkeypatch, room):
    monkeypatch.setattr(panels, "SIZES", panels.Sizes(256, 2, 3))
    monkeypatch.setattr(tiler, "COSINE_BYTES", room)
    taken, take = [], tiler.cosines_between
    monkeypatch.setattr(tiler, "cosines_between", lambda *tile: taken.append(1) or take(*tile))
    trees, kept, counts = forest[:90], {}, []
    for options in [{"threshold": 0.3, "power": 3}, {"syntax_weight": 0.1}, {"lam": 1, "mu": 0.1}]:
        kernel = replace(CSPTK(SPACE), **options)
        expected = kernel._gram(trees), kernel.paired(trees, trees[::-1])
        taken.clear()
        assert np.array_equal(kernel._gram(trees, kept), expected[0])
        assert np.array_equal(kernel._cached_paired(trees, trees[::-1], kept), expected[1])
        counts.append(len(taken))
    assert counts[1] == counts[2]
    assert (counts[1] == counts[0], counts[1] == 0) == (room == 0, room == 10**9)


def test_stored_trees_are_encoded_once(forest, monkeypatch):
    kernel = CSPTK(SPACE)
    compare, expected = kernel.against(iter(forest)), kernel(forest[:1], forest)
    encoded, describe = [], encoding.describe
    monkeypatch.setattr(encoding, "describe", lambda *all: encoded.extend(all[0]) or describe(*all))
    for _ in range(2):
        assert np.array_equal(compare(forest[:1]), expected)
    assert encoded == forest[:1] * 2


@pytest.fixture
def held(monkeypatch):
    """A call's numbers of σ, of Δ and of kernel values, for each tile."""

    def counted(call, *arguments):
        sizes, run = [], delta._run

        def counting(*given):
            sizes.append((len(given[4].values), len(given[6]), len(given[8]) * len(given[9])))
            return run(*given)

        with monkeypatch.context() as patch:
            patch.setattr(delta, "_run", counting)
            call(*arguments)
        return np.array(sizes)

    return counted


def test_paired_work_is_linear(forest, monkeypatch):
    pairs, along = [], pairwise._along
    monkeypatch.setattr(
        pairwise, "_along", lambda *all: pairs.extend(found := along(*all)) or found
    )
    monkeypatch.delattr(tiler, "compute_tile")
    PTK().paired(forest, forest[::-1])
    assert len(pairs) == 3 * len(forest)  # with both norms


def test_a_tile_is_bounded(forest, held):
    long = [Tree("S", forest[start : start + 20]) for start in range(100)]
    assert held(PTK(), long).max() <= 2**22
    assert held(PTK(), [Tree("x")] * 2000, [Tree("x")] * 9000).max() <= 2**20


def test_a_block_keeps_only_its_own_vectors(forest, monkeypatch):
    """Or each shard would hold those of all trees."""
    monkeypatch.setattr(panels, "SIZES", panels.Sizes(1024, 2, 20))
    for block in CSPTK(SPACE)._tiler().blocks(Forest.of(forest)).blocks:
        assert 0 < sum(map(len, block.pieces[0]().matches.vectors)) < 1024


def test_panels_are_lower_where_most_labels_differ(forest, held, monkeypatch):
    monkeypatch.setattr(panels, "SIZES", panels.Sizes(1024, 2, 20))
    kernel = CSPTK(SPACE, same_pos=False, same_relation=False, threshold=0)
    expected, tall = kernel(forest), held(kernel, forest)[:, 0].max()
    monkeypatch.setattr(panels, "SIGMA_CELLS", tall // 8)
    assert held(kernel, forest)[:, 0].max() < tall / 3
    np.testing.assert_allclose(kernel(forest), expected, atol=1e-6)


@pytest.mark.parametrize("sizes", [(64, 1, 3), (200, 1, 1), (50, 3, 20)])
def test_no_value_depends_on_the_tiles(forest, monkeypatch, sizes):
    trees = forest[:60]
    kernels = PTK(), SSTK(), STK(), SPTK(SPACE, threshold=0), CSPTK(SPACE, threshold=0)
    expected = [kernel(trees) for kernel in kernels]
    monkeypatch.setattr(panels, "SIZES", panels.Sizes(*sizes))
    for kernel, gram in zip(kernels, expected, strict=True):
        np.testing.assert_allclose(kernel(trees), gram, atol=1e-6)
        np.testing.assert_allclose(kernel(trees[9:], trees[:40]), gram[9:, :40], atol=1e-6)
        paired = kernel.paired(trees, trees[::-1])
        np.testing.assert_allclose(paired, gram[:, ::-1].diagonal(), atol=1e-6)


def test_another_process_gives_the_same_bits(forest, tmp_path):
    """Python's hashes differ from process to process."""
    compare = CSPTK(SPACE).against(forest)
    write_trees(stored := tmp_path / "trees", forest)
    (tmp_path / "compare").write_bytes(pickle.dumps(compare))
    code = """import numpy, pickle, sys
from treekernels.trees.tree_file import read_trees
numpy.save("gram.npy", pickle.load(open("compare", "rb"))(read_trees(sys.argv[1])))"""
    environment = os.environ | {"PYTHONHASHSEED": "random"}
    subprocess.run([sys.executable, "-c", code, stored], cwd=tmp_path, env=environment, check=True)
    assert np.array_equal(np.load(tmp_path / "gram.npy"), compare(forest))
