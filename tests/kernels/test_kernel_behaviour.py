"""Extreme trees, edge cases and bad arguments."""

import numpy as np
import pytest
from forests import SPACE, fan

from treekernels import (
    CSPTK,
    PTK,
    SPTK,
    Dilation,
    InputError,
    Kernel,
    PairKernel,
    Sum,
    Tree,
    WordSpace,
)
from treekernels.models.registry import KERNELS, STORED_KERNELS


def test_wide_and_deep_trees():
    chain = Tree.parse("".join(f"(n{i} " for i in range(30)) + ")" * 30)
    counted = PTK(lam=1, mu=1, normalize=False).diag([fan(range(25)), chain])
    assert counted.tolist() == [33_554_457, 465]
    wide = [fan(range(130)), fan(range(600)), fan("x" * 130)]
    np.testing.assert_allclose(PTK(lam=1, mu=1).paired(wide, list(wide)), 1)


def test_an_unnormalised_value_needs_no_norm():
    kernel, wide, narrow = PTK(lam=1, mu=1, normalize=False), [fan("x" * 600)], [fan("x")]
    assert kernel(wide, narrow) == kernel(narrow, wide) == kernel.paired(wide, narrow) == 1201


def test_subclasses_are_asked_word_by_word():
    class Swapped(Sum):
        def __call__(self, head, modifier):
            return head + modifier[::-1] * (head @ head)

    class Guessing(WordSpace):
        def __getitem__(self, key):
            return super().__getitem__("a" if key == "new" else key)

    space = Guessing(["a", "b"], [[1, 0], [0, 1]])
    trees = [Tree(label, kind="COMP") for label in ("r<a,b>", "r<b,new>", "r<a,a>")]
    sigma = CSPTK(space, composition=Swapped())(trees)
    np.testing.assert_allclose(sigma[:, 2], [0.5**0.5, 0.5**0.5, 1], rtol=1e-6)
    assert sigma[0, 1] == 0


def test_decay_on_a_soft_match():
    space = WordSpace(["cat", "dog"], [[1, 0], [0.5, 0.75**0.5]])
    cat, dog = Tree.parse("(N (LEX##cat::n))"), Tree.parse("(N (LEX##dog::n))")
    assert SPTK(space, normalize=False)([cat], [dog]) == pytest.approx(0.1088)


def test_a_zero_norm_gives_zero():
    trees, kernel = [Tree("x"), Tree.parse("(a x)")], PTK(terminal_factor=0)
    assert kernel(trees).tolist() == [[0, 0], [0, 1]]
    assert kernel.diag(trees).tolist() == [0, 1]


def test_a_real_star_is_not_a_missing_modifier():
    space = WordSpace(["a", "b"], [[1, 0], [1, 1]])
    lone, star, pair = (
        Tree(label, kind="COMP") for label in ("r<a::n,*::*>", "r<a::n,*::s>", "r<a::n,b::n>")
    )
    assert (CSPTK(space)([lone, star], [pair]) > 0).tolist() == [[True], [False]]


def test_no_trees():
    assert PTK()([]).shape == (0, 0)
    assert PTK()([Tree("x")], []).shape == (1, 0)
    assert PTK().paired([], []).shape == PTK().diag([]).shape == (0,)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: PTK(0.4), TypeError, "positional"),
        (lambda: SPTK(SPACE, 0.01), TypeError, "positional"),
        (lambda: CSPTK(SPACE, "sum"), TypeError, "positional"),
        (lambda: SPTK("space.txt"), TypeError, "WordSpace"),
        (lambda: Tree("S", ["x"]), TypeError, "children are trees"),
        (lambda: PTK(lam=0), InputError, "lam"),
        (lambda: PTK(mu=float("nan")), InputError, "mu"),
        (lambda: PTK(formula="Kelp"), InputError, "formula"),
        (lambda: PTK(n_jobs=0), InputError, "n_jobs"),
        (lambda: SPTK(SPACE, threshold=-1), InputError, "threshold"),
        (lambda: CSPTK(SPACE, composition="add"), InputError, "sum, product, dilation"),
        (lambda: Dilation(direction="up"), InputError, "direction"),
        (lambda: Sum(alpha=0, beta=0), InputError, "alpha"),
        (lambda: PTK()(["(a b)"]), TypeError, r"X\[0\] is a str"),
        (lambda: PTK()(Tree("a")), TypeError, "list of trees"),
        (lambda: PTK().paired([Tree("a")], []), InputError, "as many"),
        (lambda: CSPTK(SPACE)([Tree("a", kind="COMP")]), InputError, "relation<head,modifier>"),
    ],
)
def test_bad_arguments(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_every_entry_of_the_registry_is_a_kernel_or_a_pair_kernel():
    for name in [*KERNELS, "distributed", "marked", "differences"]:
        cls, _ = STORED_KERNELS[name]
        assert issubclass(cls, Kernel) != issubclass(cls, PairKernel), name
