"""The RBF on the roles' means, against its formula."""

from dataclasses import replace

import numpy as np
import pytest

from treekernels import Encoder, InputError
from treekernels.kernels.pooled import SpanMeans
from treekernels.trees.entities import entities_of
from treekernels.trees.relations import spans_tree

TEXTS = [
    "a <e1>big cat</e1> has a <e2>tail</e2> now",
    "the <e2>fur</e2> of <e1>dogs</e1>",
    "<e1>car</e1> <e2>door</e2>",
    "<e1>an <e2>oak</e2></e1> fell",
    "<e1>rain</e1> made <e2>mud</e2>",
]
TREES = [spans_tree(entities_of(text)) for text in TEXTS]


@pytest.fixture(params=[{}, {"gamma": 2, "between": 0.5, "outside": 0.7}, {"gamma": 0}])
def kernel(request, tiny_encoder):
    return SpanMeans(Encoder(tiny_encoder, 1), **request.param)._fitted(TREES)


def literal_vector(kernel, tree):
    [tokens], parts = kernel.space._vectors([tree]), []
    weights = [1, 1, kernel.between, kernel.between, kernel.outside, kernel.outside]
    for role, weight in zip("12bclr", weights, strict=True):
        total = tokens[[word.position for word in tree.children if word.label[-1] == role]].sum(0)
        parts += [weight**0.5 * total / (np.linalg.norm(total) or 1)]
    return np.hstack(parts) / np.linalg.norm(parts)


def test_it_is_an_rbf_on_the_joined_means(kernel):
    x = np.array([literal_vector(kernel, tree) for tree in TREES])
    distances = np.square(x[:, None] - x).sum(axis=2)
    expected = np.exp(-kernel.gamma * distances) if kernel.gamma else x @ x.T
    np.testing.assert_allclose(kernel(TREES), expected, atol=1e-5)
    np.testing.assert_allclose(
        kernel.paired(TREES, TREES[::-1]), expected[::-1].diagonal(), atol=1e-5
    )


def test_the_words_share_all_but_a_constant(kernel):
    for tree in TREES:
        rows = kernel._by_node(tree, TREES)
        np.testing.assert_allclose(rows.sum(axis=0), kernel([tree], TREES)[0], atol=1e-6)
        assert len(rows) == tree.size + 1 and np.ptp(rows[-1]) == 0
        counted = [n.kind == "LEX" or n.kind == "WORD" and kernel.outside > 0 for n in tree.nodes()]
        assert rows[:-1].any(axis=1).tolist() == counted


def test_a_negative_weight_is_refused():
    with pytest.raises(InputError, match="outside must be"):
        replace(SpanMeans(Encoder("any")), outside=-1)
