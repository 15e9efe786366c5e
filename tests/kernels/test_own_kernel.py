"""A user's subclass of `Kernel` or `PairKernel`, which has nothing but `__call__`."""

import pickle

import numpy as np
import pytest
from explanations import assert_explains
from samples import random_trees
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import cosine_similarity

from treekernels import (
    PTK,
    InputError,
    Kernel,
    Nystroem,
    PairKernel,
    PairRegressor,
    TextClassifier,
    Tree,
)
from treekernels.kernels.algebra import pairs_of


class SharedLabels(Kernel):
    """Counts the pairs of equal labels, and gives lists of whole numbers."""

    def __call__(self, X, Y=None):
        def shared(x, y):
            return sum(a.label == b.label for a in x.nodes() for b in y.nodes())

        return [[shared(x, y) for y in (X if Y is None else Y)] for x in X]


class Constant(Kernel):
    def __init__(self, values):
        self.values = values

    def __call__(self, X, Y=None):
        return self.values


class Growth(PairKernel):
    """Multiplies the two pairs' differences in size, and gives lists of whole numbers."""

    def __call__(self, X, Y=None):
        columns = X if Y is None else Y
        return [[(b.size - a.size) * (d.size - c.size) for c, d in columns] for a, b in X]


TREES = random_trees(12, "lct", "abcd", "xy")
LABELS = [[node.label for node in tree.nodes()] for tree in TREES]
COUNTS = np.array([[own.count(label) for label in sorted({*sum(LABELS, [])})] for own in LABELS])
OWN, GRAM = SharedLabels(), COUNTS @ COUNTS.T
CASES = {
    "alone": lambda own, ptk: own,
    "sum": lambda own, ptk: own + ptk,
    "product": lambda own, ptk: ptk * own,
    "scaled": lambda own, ptk: np.float64(0.5) * own * 3,
    "nested": lambda own, ptk: sum([own * own, 2 * (ptk + own)]),
}


@pytest.mark.parametrize("combine", CASES.values(), ids=CASES)
def test_every_call_follows_from_the_one(combine):
    kernel, expected = combine(OWN, PTK()), combine(GRAM, PTK()(TREES))
    compare = pickle.loads(pickle.dumps(kernel.against(iter(TREES[:5]))))
    for found, wanted in (
        (kernel(TREES), expected),
        (kernel(TREES[3:], TREES[:5]), expected[3:, :5]),
        (compare(iter(TREES)), expected[:, :5]),
        (kernel.paired(iter(TREES[:-1]), iter(TREES[1:])), expected.diagonal(1)),
        (kernel.diag(iter(TREES)), expected.diagonal()),
    ):
        np.testing.assert_allclose(found, wanted)


def test_its_diagonal_normalises_it():
    norms = np.sqrt(OWN.diag(TREES))
    found = OWN.against(TREES[:5])(TREES) / np.outer(norms, norms[:5])
    np.testing.assert_allclose(found, cosine_similarity(COUNTS, COUNTS[:5]))


def test_its_matrix_may_be_sparse():
    assert Constant(csr_array(np.eye(2))).against(TREES[:2])(TREES[:2]).tolist() == [[1, 0], [0, 1]]


def test_no_trees():
    assert OWN.against(TREES)([]).shape == (OWN + PTK())([], TREES).shape == (0, 12)
    assert OWN.against([])(TREES).shape == (12, 0)
    assert OWN.diag([]).shape == (0,)


@pytest.mark.parametrize(
    ("values", "cause"),
    [(1.0, r"shape \(\)"), ([1, 2], r"shape \(2,\)"), ([[1, np.nan], [0, 1]], "NaN or infinity")],
)
def test_wrong_values_are_refused_and_not_broadcast(values, cause):
    wrong, two = Constant(values), TREES[:2]
    for call in (wrong.against(two), wrong + PTK(), (PTK() * wrong).against(two)):
        with pytest.raises(InputError, match=f"Constant must give 2 x 2 finite values.*{cause}"):
            call(two)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (Kernel, TypeError, "abstract"),
        (PairKernel, TypeError, "abstract"),
        (lambda: OWN + 1, TypeError, "unsupported operand"),
        (lambda: OWN + Growth(), TypeError, "unsupported operand"),
        (lambda: -1 * OWN, InputError, "factor must be a finite number from 0"),
        (lambda: OWN.diag(["(a b)"]), TypeError, r"X\[0\] is a str"),
        (lambda: OWN.paired(TREES, TREES[1:]), InputError, "as many"),
        (lambda: Growth().against(TREES[0]), TypeError, "list of pairs of trees, not one Tree"),
        (lambda: Growth().against(TREES), TypeError, r"Y\[0\] must be a pair"),
        (lambda: Growth().against([TREES[:3]]), TypeError, r"Y\[0\] must be a pair"),
        (lambda: Growth().against([])([(TREES[0], "b")]), TypeError, r"X\[0\]\[1\] is a str"),
        (lambda: pairs_of(TREES[:3]), ValueError, "shorter"),
    ],
)
def test_bad_arguments(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_a_pair_kernel_needs_only_its_call():
    pairs = pairs_of(TREES)
    growth = np.array([second.size - first.size for first, second in pairs])
    compare = pickle.loads(pickle.dumps(Growth().against(iter(pairs[:4]))))
    assert np.array_equal(compare(map(list, pairs)), np.outer(growth, growth[:4]))
    assert compare([]).shape == (0, 4)


def test_a_pair_kernels_wrong_shape_is_refused():
    class ByTree(PairKernel):
        def __call__(self, X, Y=None):
            return np.ones((2 * len(X), 2 * len(Y)))

    with pytest.raises(InputError, match=r"ByTree must give 6 x 1 finite values.*\(12, 2\)"):
        ByTree().against([TREES[:2]])(pairs_of(TREES))


@pytest.fixture(params=[OWN, PTK() + 0.1 * OWN, OWN * PTK()], ids=["alone", "+", "*"])
def kernel(request):
    return request.param


def test_a_classifier_learns_and_explains_with_it(kernel):
    trees = [Tree.parse(f"(S (A {a}) (B {b}))") for a in "xy" for b in "rstuvw"]
    model, new = TextClassifier(kernel).fit(trees, [0] * 6 + [1] * 6), Tree.parse("(S (A y) (B z))")
    assert model.predict([new]).tolist() == [1]
    assert_explains(model, new)


def test_nystroem_estimates_it(kernel):
    vectors = Nystroem(kernel).fit_transform(TREES)
    np.testing.assert_allclose(vectors @ vectors.T, kernel(TREES), rtol=1e-3, atol=1e-3)


def test_it_is_a_feature_of_pairs(kernel):
    pairs = list(zip(TREES, TREES[1:], strict=False))
    scores = kernel.paired(TREES[:-1], TREES[1:])
    predicted = PairRegressor([kernel], C=100, gamma=0).fit(pairs, scores).predict(pairs)
    assert np.corrcoef(predicted, scores)[0, 1] > 0.99
