"""CSPTK's further operators, and when its matrices are positive semi-definite."""

import numpy as np
import pytest
from samples import random_trees

from treekernels import (
    CSPTK,
    Dilation,
    FullAdditive,
    InputError,
    Sum,
    SupportSubspace,
    Tree,
    WordSpace,
)

WORDS = [f"w{n}" for n in range(12)]
_random = np.random.default_rng(0)
VECTORS = _random.normal(size=(12, 4))
SPACE = WordSpace(WORDS, VECTORS)
X, Y, FALLBACK = _random.normal(size=(3, 2, 4, 4))
MATRICES = FullAdditive({"x": X, "y": Y}, FALLBACK)
KEEP_SIGNS = ["sum", Sum(alpha=1, beta=3), "product", Dilation(factor=5), SupportSubspace(k=2)]
KEEP_SIGNS += ["tensor"]
OPERATORS = [*KEEP_SIGNS, Dilation(factor=-2), Sum(alpha=1, beta=-2), MATRICES, np.maximum]
SIGMA = {"lam": 1, "mu": 1, "normalize": False}  # between single nodes
PAIRS = [Tree(f"x<{h}::n,{m}::n>", kind="COMP") for h in WORDS for m in WORDS]


def cosine(u, v):
    return u @ v / np.linalg.norm(u) / np.linalg.norm(v)


def least_eigenvalue(matrix):
    values = np.linalg.eigvalsh(matrix)
    return values[0] / values[-1]


def test_the_support_subspace():
    h, m, h2, m2 = np.array([[3, 1, -2, 1], [2, 1, -2, -5], [1, 4, 1, 0], [1, 2, 3, 0]])
    space = WordSpace(["h", "m", "h2", "m2"], [h, m, h2, m2])
    first, second = (Tree(label, kind="COMP") for label in ("x<h,m>", "x<h2,m2>"))
    own, other = np.array([1, 0, 1, 0]), np.array([0, 1, 1, 0])  # the two largest products
    expected = (cosine(h * own, h2 * other) + cosine(m * own, m2 * other)) / 2
    kernel = CSPTK(space, composition=SupportSubspace(k=2), threshold=None, **SIGMA)
    assert kernel([first], [second]).item() == pytest.approx(expected, abs=1e-6)


def test_each_relation_composes_with_its_own_matrices():
    nodes = [Tree(f"{relation}<w{i},w{i + 1}>", kind="COMP") for i, relation in enumerate("xyzx")]
    composed = [
        a @ SPACE[f"w{i}"] + b @ SPACE[f"w{i + 1}"] for i, (a, b) in enumerate([X, Y, FALLBACK, X])
    ]
    kernel = CSPTK(SPACE, composition=MATRICES, same_relation=False, threshold=None, **SIGMA)
    expected = [[cosine(u, v) for v in composed] for u in composed]
    np.testing.assert_allclose(kernel(nodes), expected, atol=1e-5)


def test_a_function_of_ones_own():
    own = CSPTK(SPACE, composition=lambda head, modifier: np.append(head + 3 * modifier, 0))
    weighted = CSPTK(SPACE, composition=Sum(alpha=1, beta=3))
    np.testing.assert_allclose(own(PAIRS), weighted(PAIRS), atol=1e-6)
    for wrong in (np.dot, np.outer, lambda h, m: h * np.nan, lambda h, m: h[h > 0]):
        with pytest.raises(InputError, match="must return finite vectors of one length"):
            CSPTK(SPACE, composition=wrong)(PAIRS)


@pytest.mark.parametrize("operator", OPERATORS, ids=repr)
def test_the_threshold_alone_makes_an_operator_indefinite(operator):
    for trees in (PAIRS, *(random_trees(150, form, WORDS, "xyz") for form in ("clct", "cgrct"))):
        assert least_eigenvalue(CSPTK(SPACE, composition=operator, threshold=None)(trees)) > -1e-6
    assert least_eigenvalue(CSPTK(SPACE, composition=operator)(PAIRS)) < -1e-4


@pytest.mark.parametrize("operator", KEEP_SIGNS, ids=repr)
def test_vectors_without_negative_entries_need_no_negative_cosines(operator):
    kernel = CSPTK(WordSpace(WORDS, abs(VECTORS)), composition=operator, threshold=0)
    assert least_eigenvalue(kernel(PAIRS)) > -1e-6


def test_the_two_other_causes():
    labels = "root<w0::v,*::*>", "x<w0::v,w0::n>", "x<w0::v,w0::j>"
    across = CSPTK(SPACE, same_relation=False, threshold=None)
    assert least_eigenvalue(across([Tree(label, kind="COMP") for label in labels])) < -0.1
    leaf_and_parent = [Tree("x"), Tree("w0", kind="LEX"), Tree("w0", [Tree("x")], kind="LEX")]
    assert least_eigenvalue(CSPTK(SPACE, threshold=None, terminal_factor=5)(leaf_and_parent)) < 0
