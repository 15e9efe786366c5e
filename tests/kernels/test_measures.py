"""The baselines, the features of pairs, and the kernels between pairs."""

from math import log

import numpy as np
import pytest
from samples import random_trees
from sklearn.metrics.pairwise import rbf_kernel
from treekernels.measures import alignment, between_pairs
from treekernels.measures.ngrams import tfidf

from treekernels import PTK, Tree, WordSpace
from treekernels.trees.forms import build_tree
from treekernels.trees.marking import marked
from treekernels.trees.sentence import Word

SPACE = WordSpace(["dog", "cat", "eat"], [[1, 0, 0], [0.6, 0.8, 0], [0, 0, 1]])


def clause(subject, verb, form="grct"):
    rows = ("the", "DT", 1, "det"), (subject, "NN", 2, "nsubj"), (verb, "VB", -1, "root")
    return build_tree([Word(word, word, *rest) for word, *rest in rows], form)


def test_tfidf_learns_from_the_training_texts_alone():
    vectors = tfidf(["a b", "a c", "b a", "z z b"], 2, words=2, characters=0).toarray()
    rare, new = log(3 / 2) + 1, log(3) + 1
    np.testing.assert_allclose(
        vectors[:2, vectors[:2].any(axis=0)],
        tfidf(["a b", "a c"], 2, words=2, characters=0).toarray(),
    )
    assert vectors[0] @ vectors[1] == pytest.approx(1 / (1 + 2 * rare**2))
    assert vectors[0] @ vectors[2] == pytest.approx(
        (1 + rare**2) / ((1 + 2 * rare**2) * (1 + rare**2 + new**2)) ** 0.5
    )
    spelt = tfidf(["walked", "walking"], 2, words=1, characters=3).toarray()
    assert 0.1 < spelt[0] @ spelt[1] < 0.5


def test_alignments_by_hand():
    trees = [clause("dog", "eat"), clause("cat", "run"), clause("dog", "dog")]
    a, b, _ = words = alignment.weighted_words(trees, 2, SPACE)
    the, rare = log(4 / 3), log(4 / 2)
    cover = (the + 0.6 * rare) / (the + 2 * rare)  # "the" has no vector, but is the same word
    left = log(1 + 2 * 1.4 * rare)
    assert alignment.align_words(a, b) == pytest.approx([cover] * 3 + [left])
    phrases = 0.6 * (the + rare) / (the + 5 * rare)  # only "the dog" finds "the cat"
    assert alignment.align_phrases(a, b)[0] == pytest.approx(phrases)
    assert alignment.align_phrases(a, a) == pytest.approx([1, 1, 1, 0], abs=1e-6)
    assert alignment.weighted_sums(words)[0] == pytest.approx(np.sqrt([0.5, 0, 0.5]))


def test_shared_content_words_are_marked():
    first, second = marked(clause("dog", "eat"), clause("dog", "run"))
    noun = "(SYNT##REL-nsubj(SYNT##det(POS##DT(LEX##the::d)))(POS##REL-NN(LEX##dog::n)))"
    assert first == Tree.parse(f"(SYNT##root{noun}(POS##VB(LEX##eat::v)))")
    assert second.children[0] == first.children[0] and second.context == ("the", "dog", "run")
    _, other = marked(clause("dog", "eat", "lct"), clause("cat", "eat", "lct"))
    assert [node.label for node in other.nodes() if "REL" in node.label] == ["REL-VB", "REL-root"]


def test_the_kernels_between_pairs(monkeypatch):
    monkeypatch.setattr(between_pairs, "BAND", 4)
    trees, kernel = random_trees(14, "grct", "abcdef", "xy"), PTK()
    found = np.vstack(list(between_pairs.of_marked_trees(kernel, trees, 10)))
    pairs = [marked(*trees[at : at + 2]) for at in range(0, 14, 2)]
    for (i, j), value in np.ndenumerate(found):
        (ac, ad), (bc, bd) = kernel(pairs[i], pairs[j])
        assert value == pytest.approx((ac + bd + ad + bc) / 4 + (ac * bd + ad * bc) / 2)
    assert found.shape == (7, 5) and np.linalg.eigvalsh(found[:5])[0] > 0

    vectors = np.random.default_rng(0).normal(size=(14, 3))
    halves = abs(vectors[0::2] - vectors[1::2]), vectors[0::2] * vectors[1::2]
    points = np.hstack([half / np.sqrt(np.trace(np.cov(half[:5].T, ddof=0))) for half in halves])
    found = np.vstack(list(between_pairs.of_differences(vectors, 10)))
    np.testing.assert_allclose(found, rbf_kernel(points, points[:5], gamma=0.25))
