"""SSTK and STK against a listing of their fragments."""

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

from treekernels import SSTK, STK, InputError, Tree

labels = st.sampled_from("ab")  # so few that productions meet, and leaves meet inner nodes
trees = st.recursive(
    st.builds(Tree, labels, kind=st.sampled_from(["", "LEX"])),
    lambda below: st.builds(Tree, labels, st.lists(below, min_size=1, max_size=3)),
    max_leaves=7,
)


@settings(max_examples=200)
@given(st.lists(trees, min_size=2, max_size=6), st.floats(0.1, 2), st.booleans(), st.booleans())
def test_the_definition(forest, lam, include_leaves, whole):
    options = {"lam": lam, "include_leaves": include_leaves}
    raw = np.array(
        [[reference.subset_kernel(x, y, whole=whole, **options) for y in forest] for x in forest],
        float,
    )
    norms = np.sqrt(np.outer(raw.diagonal(), raw.diagonal()))
    for normalize, expected in ((False, raw), (True, raw / np.where(norms, norms, 1))):
        kernel = (STK if whole else SSTK)(normalize=normalize, **options)
        np.testing.assert_allclose(kernel(forest), expected)
        np.testing.assert_allclose(kernel(forest[1:], forest[:-1]), expected[1:, :-1])
        np.testing.assert_allclose(kernel.paired(forest[:-1], forest[1:]), expected.diagonal(1))


@pytest.mark.parametrize("n_jobs", [None, 2])
@pytest.mark.parametrize(("lam", "expected"), [(1, 6), (0.5, 2.125)])
def test_a_tree_read_twice(lam, expected, n_jobs):
    twice = [Tree.parse("(S (A x) (B y))") for _ in range(1100)]  # more than one block
    assert (SSTK(lam, False, normalize=False, n_jobs=n_jobs)(twice) == expected).all()


def test_a_zero_norm():
    assert SSTK(include_leaves=False)([Tree("x"), Tree.parse("(S x)")]).tolist() == [[0, 0], [0, 1]]


def test_deep_and_wide_trees():
    deep = Tree.parse("".join(f"(n{i} " for i in range(2000)) + "x" + ")" * 2000)
    assert SSTK(1, False, normalize=False)([deep]) == 2000 * 2001 / 2
    wide = Tree("S", [Tree(f"n{i}", [Tree("x")]) for i in range(1100)])
    assert STK(1, False, normalize=False)([wide]) == 1101
    with pytest.raises(InputError, match="too large for a 64-bit float"):
        SSTK(1)([wide])
