"""The pair kernels to which the order within a pair makes no difference."""

from math import log

import numpy as np
import pytest
from samples import random_trees
from sklearn.metrics.pairwise import rbf_kernel

from treekernels import ADD, PTK, Tree, WordSpace
from treekernels.kernels.algebra import pairs_of
from treekernels.kernels.pairs.symmetric import (
    MarkedPairs,
    PhraseAlignment,
    VectorDifferences,
    WordAlignment,
)
from treekernels.trees.forms import build_tree
from treekernels.trees.phrases import mark_shared_words
from treekernels.trees.sentence import Word

SPACE = WordSpace(["dog", "cat", "eat"], [[1, 0, 0], [0.6, 0.8, 0], [0, 0, 1]])
TREES = random_trees(14, "grct", [*SPACE, "a", "b", "c"], "xy")
PAIRS = pairs_of(TREES)


def clause(subject, verb, form="grct"):
    rows = ("the", "DT", 1, "det"), (subject, "NN", 2, "nsubj"), (verb, "VB", -1, "root")
    return build_tree([Word(word, word, *rest) for word, *rest in rows], form)


@pytest.fixture(
    params=[
        MarkedPairs(PTK()),
        VectorDifferences(ADD(SPACE)),
        WordAlignment(SPACE),
        PhraseAlignment(SPACE),
    ],
    ids=lambda kernel: type(kernel).__name__,
)
def kernel(request):
    return request.param._fitted(TREES)


def test_the_order_within_a_pair_makes_no_difference(kernel):
    reverse = (pair[::-1] for pair in PAIRS)
    np.testing.assert_allclose(kernel(reverse, PAIRS[:3]), kernel(PAIRS)[:, :3], atol=1e-6)


def test_the_matrix_is_positive_semidefinite(kernel):
    assert np.linalg.eigvalsh(kernel(PAIRS)).min() > -1e-6


def test_no_pairs(kernel):
    assert (kernel([], PAIRS).shape, kernel(PAIRS, []).shape) == ((0, 7), (7, 0))


def test_a_flat_list_of_trees_is_refused(kernel):
    with pytest.raises(TypeError, match=r"X\[0\] must be a pair of two trees"):
        kernel(TREES)


DOG, CAT = clause("dog", "eat"), clause("cat", "run")
THE, RARE = log(4 / 3), log(4 / 2)  # the words' weights, after fitting to these two


def test_word_alignment_by_hand():
    cover = (THE + 0.6 * RARE) / (THE + 2 * RARE)  # "the" has no vector, but is the same word
    [found] = WordAlignment(SPACE)._fitted([DOG, CAT]).features([(DOG, CAT)])
    assert found == pytest.approx([cover] * 3 + [log(1 + 2 * 1.4 * RARE)])


def test_phrase_alignment_by_hand():
    found = PhraseAlignment(SPACE)._fitted([DOG, CAT]).features([(DOG, CAT), (DOG, DOG)])
    # Only "the dog" finds "the cat".
    assert found[0, 0] == pytest.approx(0.6 * (THE + RARE) / (THE + 5 * RARE))
    assert found[1] == pytest.approx([1, 1, 1, 0], abs=1e-6)


def test_an_alignment_is_an_rbf_on_its_features():
    kernel = WordAlignment(SPACE)._fitted(TREES)
    np.testing.assert_allclose(kernel(PAIRS), rbf_kernel(kernel.features(PAIRS), gamma=0.25))


def test_shared_content_words_are_marked():
    first, second = mark_shared_words([(clause("dog", "eat"), clause("dog", "run"))])
    noun = "(SYNT##REL-nsubj(SYNT##det(POS##DT(LEX##the::d)))(POS##REL-NN(LEX##dog::n)))"
    assert first == Tree.parse(f"(SYNT##root{noun}(POS##VB(LEX##eat::v)))")
    assert second.children[0] == first.children[0] and second.context == ("the", "dog", "run")
    _, other = mark_shared_words([(clause("dog", "eat", "lct"), clause("cat", "eat", "lct"))])
    assert [node.label for node in other.nodes() if "REL" in node.label] == ["REL-VB", "REL-root"]


def test_marked_pairs_follow_their_formula():
    found, marked = MarkedPairs(PTK())(PAIRS, PAIRS[:5]), [mark_shared_words([p]) for p in PAIRS]
    assert found.shape == (7, 5)
    for (i, j), value in np.ndenumerate(found):
        (ac, ad), (bc, bd) = PTK()(marked[i], marked[j])
        assert value == pytest.approx((ac + bd + ad + bc) / 4 + (ac * bd + ad * bc) / 2)


def test_vector_differences_are_scaled_by_the_training_pairs():
    words = [f"w{i}" for i in range(14)]
    add = ADD(WordSpace(words, np.random.default_rng(0).normal(size=(14, 3))))
    vectors = add.vectors(trees := [Tree(word, kind="LEX") for word in words])
    halves = abs(vectors[0::2] - vectors[1::2]), vectors[0::2] * vectors[1::2]
    points = np.hstack([half / np.sqrt(np.trace(np.cov(half[:5].T, ddof=0))) for half in halves])
    found = VectorDifferences(add)._fitted(trees[:10])(pairs_of(trees), pairs_of(trees[:10]))
    np.testing.assert_allclose(found, rbf_kernel(points, points[:5], gamma=0.25), rtol=1e-5)
