"""The baselines: counts of words, sums of word vectors, and an encoder's mean vectors."""

from dataclasses import replace
from math import log

import numpy as np
import pytest
from samples import random_trees
from sklearn.metrics.pairwise import cosine_similarity

from treekernels import Encoder, InputError, Tree, WordSpace
from treekernels.encoders.encoder import SentenceEncoder
from treekernels.encoders.transformer import Transformer
from treekernels.kernels.algebra import by_node
from treekernels.kernels.ngrams import BagOfWords, Tfidf
from treekernels.kernels.pooled import Pooled, SpanMeans, WeightedAdd
from treekernels.trees.forms import WORDS, tree_of

SPACE = WordSpace(["dog", "cat", "eat"], [[1, 0, 0], [0.6, 0.8, 0], [0, 0, 1]])


RELATIONS = [
    "a <e1>big cat</e1> has a <e2>tail</e2> now",
    "the <e2>fur</e2> of <e1>dogs</e1>",
    "<e1>car</e1> <e2>door</e2>",
    "<e1>an <e2>oak</e2></e1> fell",
    "<e1>rain</e1> made <e2>mud</e2>",
]
SPANS = [tree_of(text, "spans", True) for text in RELATIONS]


def texts(*written):
    return [tree_of(text, WORDS, True) for text in written]


def test_tfidf_learns_from_the_training_texts_alone():
    trees = texts("a b", "a c", "b a", "z z b")
    found = Tfidf(words=2)._fitted(trees[:2])(trees, trees[:2])
    rare, new = log(3 / 2) + 1, log(3) + 1
    assert found[1, 0] == pytest.approx(1 / (1 + 2 * rare**2))
    assert found[2, 0] == pytest.approx(
        (1 + rare**2) / ((1 + 2 * rare**2) * (1 + rare**2 + new**2)) ** 0.5
    )


def test_character_ngrams_match_words_that_are_spelt_alike():
    trees = texts("walked", "walking")
    assert 0.1 < Tfidf(words=1, characters=3)._fitted(trees)(trees)[0, 1] < 0.5


def test_a_rare_word_weighs_more_in_a_sum():
    trees = [Tree.parse(text) for text in ("(LEX##eat(LEX##dog))", "(LEX##eat)")]
    [vector] = WeightedAdd(SPACE)._fitted(trees).vectors(trees[:1])
    weights = np.array([log(4 / 2), 0, log(4 / 3)])
    assert vector == pytest.approx(weights / np.linalg.norm(weights))


@pytest.mark.parametrize(
    "kernel", [BagOfWords(), Tfidf(2, 3), WeightedAdd(SPACE)], ids=lambda k: type(k).__name__
)
def test_a_baselines_calls_agree(kernel):
    trees = random_trees(9, "grct", [*SPACE, "new"], "xy")
    gram = (kernel := kernel._fitted(trees[:5]))(trees)
    np.testing.assert_allclose(kernel(trees[2:], trees[:4]), gram[2:, :4], atol=1e-6)
    np.testing.assert_allclose(kernel.paired(trees[:-1], trees[1:]), gram.diagonal(1), atol=1e-6)
    np.testing.assert_allclose(
        by_node(kernel.against(trees), trees[0]).sum(axis=0), gram[0], atol=1e-6
    )


def test_pooled_vectors(tiny_encoder):
    trees = random_trees(6, "grct", [*SPACE], "x")
    encoded = Transformer(tiny_encoder).encode([tree.context for tree in trees], [-1])
    cosines = cosine_similarity([each.pooled for each in encoded])
    for gamma, expected in ((0, cosines), (3, np.exp(-3 * (2 - 2 * cosines)))):
        kernel = Pooled(SentenceEncoder(tiny_encoder), gamma)
        np.testing.assert_allclose(kernel(trees, trees[:4]), expected[:, :4], atol=1e-5)
        found = kernel.paired(trees[:-1], trees[1:])
        np.testing.assert_allclose(found, expected.diagonal(1), atol=1e-5)


@pytest.fixture(params=[{}, {"gamma": 2, "between": 0.5, "outside": 0.7}, {"gamma": 0}])
def means(request, tiny_encoder):
    return SpanMeans(Encoder(tiny_encoder, 1), **request.param)._fitted(SPANS)


def literal_vector(means, tree):
    [tokens], parts = means.space._vectors([tree]), []
    weights = [1, 1, means.between, means.between, means.outside, means.outside]
    for role, weight in zip("12bclr", weights, strict=True):
        total = tokens[[word.position for word in tree.children if word.label[-1] == role]].sum(0)
        parts += [weight**0.5 * total / (np.linalg.norm(total) or 1)]
    return np.hstack(parts) / np.linalg.norm(parts)


def test_span_means_is_an_rbf_on_the_joined_means(means):
    x = np.array([literal_vector(means, tree) for tree in SPANS])
    distances = np.square(x[:, None] - x).sum(axis=2)
    expected = np.exp(-means.gamma * distances) if means.gamma else x @ x.T
    np.testing.assert_allclose(means(SPANS), expected, atol=1e-5)
    np.testing.assert_allclose(
        means.paired(SPANS, SPANS[::-1]), expected[::-1].diagonal(), atol=1e-5
    )


def test_a_relations_words_share_all_but_a_constant(means):
    for tree in SPANS:
        rows = by_node(means.against(SPANS), tree)
        np.testing.assert_allclose(rows.sum(axis=0), means([tree], SPANS)[0], atol=1e-6)
        assert len(rows) == tree.size + 1 and np.ptp(rows[-1]) == 0
        counted = [n.kind == "LEX" or n.kind == "WORD" and means.outside > 0 for n in tree.nodes()]
        assert rows[:-1].any(axis=1).tolist() == counted


def test_a_negative_weight_is_refused():
    with pytest.raises(InputError, match="outside must be"):
        replace(SpanMeans(Encoder("any")), outside=-1)
