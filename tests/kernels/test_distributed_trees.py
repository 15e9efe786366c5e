"""Distributed trees against the kernels that they estimate."""

import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from forests import read_klp_trees
from samples import random_trees
from scipy.stats import spearmanr
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from treekernels import CSPTK, PTK, SPTK, SSTK, STK, DistributedTrees, InputError, Tree, WordSpace

WORDS = list("abcdef")
SPACE = WordSpace(WORDS[:5], np.random.default_rng(0).normal(0.3, 1, (5, 7)))
STEEP = {"lam": 0.7, "mu": 0.9}  # so that large fragments count
CASES = {
    "sstk": (SSTK(0.6), "grct"),
    "sstk without leaves": (SSTK(0.6, False), "lct"),
    "stk": (STK(0.9), "grct"),
    "ptk": (PTK(**STEEP), "loct"),
    "terminal factor": (PTK(terminal_factor=4, **STEEP), "grct"),
    "printed formula": (PTK(formula="paper", **STEEP), "lct"),
    "sptk": (SPTK(SPACE, threshold=None, syntax_weight=0.5, **STEEP), "lct"),
    "csptk": (CSPTK(SPACE, threshold=None, **STEEP), "clct"),
    "support": (CSPTK(SPACE, threshold=None, composition="support", **STEEP), "cgrct"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_estimate_tends_to_the_kernel(case):
    kernel, form = CASES[case]
    kernel, trees = replace(kernel, normalize=False), random_trees(12, form, WORDS, "xy", longest=4)
    exact = kernel(trees)
    scale = np.sqrt(np.outer(exact.diagonal(), exact.diagonal()))

    def error(dim):
        vectors = DistributedTrees(kernel, dim).transform(trees)
        return np.abs((vectors @ vectors.T - exact) / scale).max()

    assert error(2**18) < min(0.02, error(2**10) / 4)


def test_order_and_nesting_are_told_apart():
    shapes = ["(a b c)", "(a c b)", "(a (b c))", "(b a c)", "(a (b c) (d e))", "(a (b d) (c e))"]
    trees, kernel = list(map(Tree.parse, shapes)), PTK(lam=0.5, mu=3)
    vectors = DistributedTrees(kernel, 2**18).transform(trees)
    np.testing.assert_allclose(vectors @ vectors.T, kernel(trees), atol=0.015)


def test_real_trees_at_the_default_size(public_data):
    space = WordSpace.load(public_data / "kelp/space16.txt")
    for kernel, form, least in [(SSTK(), "grct", 0.97), (PTK(), "lct", 0.99)] + [
        (SPTK(space, threshold=None), "lct", 0.99),
        (CSPTK(space, threshold=None), "clct", 0.99),
    ]:
        trees = read_klp_trees(public_data / "kelp/TREC_10.coarse.klp.gz", form)[:200]
        vectors, upper = DistributedTrees(kernel).fit_transform(trees), np.triu_indices(200, 1)
        assert spearmanr((vectors @ vectors.T)[upper], kernel(trees)[upper]).statistic > least


def test_a_vector_depends_on_its_tree_and_the_seed_alone():
    trees, embed = random_trees(600, "clct", WORDS, "xy"), DistributedTrees(CSPTK(SPACE), 64, 5)
    vectors = embed.transform(trees)
    np.testing.assert_allclose(embed.transform(trees[:-9:-1]), vectors[:-9:-1], atol=1e-6)
    assert np.abs(DistributedTrees(CSPTK(SPACE), 64, 6).transform(trees) - vectors).mean() > 0.05

    code = "import pickle, sys; embed, trees = pickle.load(sys.stdin.buffer); "
    code += "sys.stdout.buffer.write(embed.transform(trees).tobytes())"
    options = {"input": pickle.dumps((embed, trees)), "env": os.environ | {"PYTHONHASHSEED": "7"}}
    assert subprocess.check_output([sys.executable, "-c", code], **options) == vectors.tobytes()


def test_stored_vectors_stay_comparable():
    """Users keep vectors in indexes, so the bits behind them are a stored format."""
    tree = Tree.parse("(LEX##a(LEX##z)(POS##N))")
    found = [DistributedTrees(k, 16).transform([tree])[0, :3] for k in (SSTK(), SPTK(SPACE))]
    released = [[0.125, -0.125, 0.375], [-0.019471, -0.072741, 0.215421]]
    np.testing.assert_allclose(found, released, atol=1e-5)


def test_in_a_search():
    trees = [Tree.parse(f"(S (A {a}) (B {b}))") for a in "xy" for b in "rstuvw"]
    pipeline = make_pipeline(DistributedTrees(PTK(), 512), LinearSVC())
    search = GridSearchCV(pipeline, {"distributedtrees__kernel__lam": [0.4, 0.8]}, cv=2)
    assert search.fit(trees, [0] * 6 + [1] * 6).predict([Tree.parse("(S (A y) (B z))")]) == 1


def test_no_trees_and_no_fragments():
    assert DistributedTrees(PTK(), 6).transform([]).shape == (0, 6)
    assert not DistributedTrees(SSTK(include_leaves=False)).transform([Tree("x")]).any()


def test_deep_and_wide_trees():
    deep, wide = Tree.parse("(a " * 1500 + ")" * 1500), Tree("a", [Tree("b")] * 1500)
    vectors = DistributedTrees(PTK(), 256).transform([deep, wide])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)


def test_a_vector_that_overflows_names_its_tree():
    with pytest.raises(InputError, match="tree 0 .* too large"):
        DistributedTrees(PTK(lam=2, mu=2), 256).transform([Tree("a", [Tree("b")] * 1500)])


def test_bad_arguments():
    with pytest.raises(InputError, match="dim must be at least 14"):
        DistributedTrees(SPTK(SPACE), 12).transform([Tree("a", kind="LEX")])
    with pytest.raises(InputError, match="dim must be an even number"):
        DistributedTrees(PTK(), 7).fit([Tree("a")])
    with pytest.raises(TypeError, match="kernel must be an SSTK"):
        DistributedTrees(PTK() + PTK()).fit([Tree("a")])
