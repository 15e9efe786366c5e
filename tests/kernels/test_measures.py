"""The baselines, the features of pairs, and the kernels between pairs."""

from math import log

import numpy as np
import pytest
from samples import random_trees
from sklearn.metrics.pairwise import cosine_similarity, rbf_kernel

from treekernels import ADD, PTK, Tree, WordSpace
from treekernels.encoders.encoder import SentenceEncoder
from treekernels.encoders.transformer import Transformer
from treekernels.kernels.between_pairs import MarkedPairs, VectorDifferences
from treekernels.kernels.ngrams import BagOfWords, Tfidf
from treekernels.kernels.pooled import Pooled
from treekernels.kernels.weighted_words import PhraseAlignment, WeightedAdd, WordAlignment
from treekernels.models import values
from treekernels.models.registry import Part
from treekernels.trees.forms import WORDS, build_tree, tree_of
from treekernels.trees.phrases import marked
from treekernels.trees.sentence import Word

SPACE = WordSpace(["dog", "cat", "eat"], [[1, 0, 0], [0.6, 0.8, 0], [0, 0, 1]])


def clause(subject, verb, form="grct"):
    rows = ("the", "DT", 1, "det"), (subject, "NN", 2, "nsubj"), (verb, "VB", -1, "root")
    return build_tree([Word(word, word, *rest) for word, *rest in rows], form)


def texts(*written):
    return [tree_of(text, WORDS, True) for text in written]


def learnt_values(kernel, trees, training, output="matrix"):
    """What a learner gets, if the first `training` trees are for training."""
    part = values.fitted(Part("a", kernel, "grct", output), trees[:training])
    return np.vstack(list(values.value_bands(part, trees, training, None)))


def test_tfidf_learns_from_the_training_texts_alone():
    trees = texts("a b", "a c", "b a", "z z b")
    found = learnt_values(Tfidf(words=2), trees, 2)
    rare, new = log(3 / 2) + 1, log(3) + 1
    np.testing.assert_allclose(found[:2], learnt_values(Tfidf(words=2), trees[:2], 2))
    assert found[1, 0] == pytest.approx(1 / (1 + 2 * rare**2))
    assert found[2, 0] == pytest.approx(
        (1 + rare**2) / ((1 + 2 * rare**2) * (1 + rare**2 + new**2)) ** 0.5
    )
    spelt = learnt_values(Tfidf(words=1, characters=3), texts("walked", "walking"), 2)
    assert 0.1 < spelt[0, 1] < 0.5


@pytest.mark.parametrize(
    "kernel", [BagOfWords(), Tfidf(2, 3), WeightedAdd(SPACE)], ids=lambda k: type(k).__name__
)
def test_a_baselines_calls_agree(kernel):
    trees = random_trees(9, "grct", [*SPACE, "new"], "xy")
    gram = (kernel := kernel._fitted(trees[:5]))(trees)
    np.testing.assert_allclose(kernel(trees[2:], trees[:4]), gram[2:, :4], atol=1e-6)
    np.testing.assert_allclose(kernel.paired(trees[:-1], trees[1:]), gram.diagonal(1), atol=1e-6)
    np.testing.assert_allclose(kernel._by_node(trees[0], trees).sum(axis=0), gram[0], atol=1e-6)


def test_pooled_vectors(tiny_encoder):
    trees = random_trees(6, "grct", [*SPACE], "x")
    encoded = Transformer(tiny_encoder).encode([tree.context for tree in trees], [-1])
    cosines = cosine_similarity([each.pooled for each in encoded])
    for gamma, expected in ((0, cosines), (3, np.exp(-3 * (2 - 2 * cosines)))):
        kernel = Pooled(SentenceEncoder(tiny_encoder), gamma)
        np.testing.assert_allclose(learnt_values(kernel, trees, 4), expected[:, :4], atol=1e-5)
        found = kernel.paired(trees[:-1], trees[1:])
        np.testing.assert_allclose(found, expected.diagonal(1), atol=1e-5)


def test_alignments_by_hand():
    a, b = clause("dog", "eat"), clause("cat", "run")
    the, rare = log(4 / 3), log(4 / 2)
    cover = (the + 0.6 * rare) / (the + 2 * rare)  # "the" has no vector, but is the same word
    left = log(1 + 2 * 1.4 * rare)
    trees = [a, b, a, a, clause("dog", "dog"), b]
    by_words = learnt_values(WordAlignment(SPACE), trees, 2, "features")
    assert by_words[0] == pytest.approx([cover] * 3 + [left])
    phrases = 0.6 * (the + rare) / (the + 5 * rare)  # only "the dog" finds "the cat"
    by_phrases = learnt_values(PhraseAlignment(SPACE), trees, 2, "features")
    assert by_phrases[0, 0] == pytest.approx(phrases)
    assert by_phrases[1] == pytest.approx([1, 1, 1, 0], abs=1e-6)
    sums = learnt_values(WeightedAdd(SPACE), trees, 2, "vectors")
    assert sums[0] == pytest.approx(np.sqrt([0.5, 0, 0.5]))


def test_shared_content_words_are_marked():
    first, second = marked(clause("dog", "eat"), clause("dog", "run"))
    noun = "(SYNT##REL-nsubj(SYNT##det(POS##DT(LEX##the::d)))(POS##REL-NN(LEX##dog::n)))"
    assert first == Tree.parse(f"(SYNT##root{noun}(POS##VB(LEX##eat::v)))")
    assert second.children[0] == first.children[0] and second.context == ("the", "dog", "run")
    _, other = marked(clause("dog", "eat", "lct"), clause("cat", "eat", "lct"))
    assert [node.label for node in other.nodes() if "REL" in node.label] == ["REL-VB", "REL-root"]


def test_the_kernels_between_pairs(monkeypatch):
    monkeypatch.setattr(values, "BAND", 4)
    trees, kernel = random_trees(14, "grct", "abcdef", "xy"), PTK()
    found = learnt_values(MarkedPairs(kernel), trees, 10)
    pairs = [marked(*trees[at : at + 2]) for at in range(0, 14, 2)]
    for (i, j), value in np.ndenumerate(found):
        (ac, ad), (bc, bd) = kernel(pairs[i], pairs[j])
        assert value == pytest.approx((ac + bd + ad + bc) / 4 + (ac * bd + ad * bc) / 2)
    assert found.shape == (7, 5) and np.linalg.eigvalsh(found[:5])[0] > 0

    words = [f"w{i}" for i in range(14)]
    add = ADD(WordSpace(words, np.random.default_rng(0).normal(size=(14, 3))))
    vectors = add.vectors(trees := [Tree(word, kind="LEX") for word in words])
    halves = abs(vectors[0::2] - vectors[1::2]), vectors[0::2] * vectors[1::2]
    points = np.hstack([half / np.sqrt(np.trace(np.cov(half[:5].T, ddof=0))) for half in halves])
    found = learnt_values(VectorDifferences(add), trees, 10)
    np.testing.assert_allclose(found, rbf_kernel(points, points[:5], gamma=0.25), rtol=1e-5)
