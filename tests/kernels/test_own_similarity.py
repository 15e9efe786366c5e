"""A user's node similarity, in every kind of call. test_kernel_definition.py has the definition."""

import pickle
import threading
import time
from dataclasses import replace

import numpy as np
import pytest
from explanations import assert_explains
from forests import LEMMAS, SPACE
from samples import random_trees
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from treekernels import CSPTK, SPTK, DistributedTrees, Encoder, InputError, TextClassifier, Tree
from treekernels.kernels.algebra import by_node
from treekernels.kernels.engine import panels, tiler

WORDS = [Tree(f"{word}::n", kind="LEX") for word in ("cat", "cow", "dog")]


def cosines(a, b):
    """What the kernels compute from the space themselves."""
    x, y = (np.array([SPACE.get(word, np.zeros(50)) for word in own]) for own in (a, b))
    return x @ y.T


def by_initial(a, b):
    return np.equal.outer([word[0] for word in a], [word[0] for word in b]) / 2


@pytest.mark.parametrize("kind", [SPTK, CSPTK])
def test_the_spaces_cosines_as_a_function_give_the_same_values(forest, kind, monkeypatch):
    monkeypatch.setattr(panels, "SIZES", panels.Sizes(2048, 2, 3))
    monkeypatch.setattr(tiler, "WORTH_THREADS", 0)
    usual = kind(SPACE, threshold=None, power=3, n_jobs=2)
    own = replace(usual, space=SPACE if kind is CSPTK else None, similarity=cosines)
    trees = [*forest[:300], Tree("text", forest[300:420], kind="FOREST")]
    assert trees[-1].size > 2048
    for call in (
        lambda kernel: kernel(trees),
        lambda kernel: kernel(trees[200:], trees),
        lambda kernel: kernel.paired(trees, trees[::-1]),
        lambda kernel: replace(kernel, normalize=False).diag(trees),
        lambda kernel: by_node(kernel.against(trees), trees[0]),
        lambda kernel: kernel._by_node_pair(trees[0], trees[-1]),
    ):
        np.testing.assert_allclose(call(own), call(usual), rtol=1e-5, atol=1e-7)


def test_it_gets_blocks_of_distinct_words_from_one_thread_at_a_time(forest, monkeypatch):
    monkeypatch.setattr(tiler, "WORTH_THREADS", 0)
    calls, busy = [], threading.Lock()

    def recorded(a, b):
        assert busy.acquire(blocking=False)
        time.sleep(0.001)  # lets another thread in
        calls.append((a, b))
        busy.release()
        return cosines(a, b)

    kernel, cache = SPTK(similarity=recorded, n_jobs=2), {}
    kernel._gram(forest, cache)
    assert all(type(own) is list and len({*own}) == len(own) for call in calls for own in call)
    assert all(len({word[-1] for word in a + b}) == 1 for a, b in calls)  # of one tag
    assert len(calls) < 50
    # Tuning's next trial takes over all but the norms' calls, whose two lists are equal.
    calls.clear()
    again = replace(kernel, lam=0.9, threshold=0.2)
    tried = again._gram(forest, cache)
    assert all(a == b for a, b in calls) and np.array_equal(tried, again._gram(forest))


def test_a_model_is_searched_pickled_and_explained(tmp_path):
    trees = random_trees(30, "lct", LEMMAS[:20], "ab")
    model = TextClassifier(SPTK(similarity=cosines), C=3, folds=2)
    search = GridSearchCV(model, {"kernel__similarity": [cosines, by_initial]}, cv=2)
    model = search.fit(trees, [0, 1] * 15).best_estimator_
    expected = model.decision_function(trees)
    for copy in (pickle.loads(pickle.dumps(model)), clone(model).fit(trees, [0, 1] * 15)):
        assert np.array_equal(copy.decision_function(trees), expected)
    assert_explains(model, trees[0])
    with pytest.raises(InputError, match="holds a function cannot be saved"):
        model.save(tmp_path / "model")


def test_it_may_be_sparse_and_may_compare_penn_leaves():
    kernel = SPTK(similarity=lambda a, b: csr_array(by_initial(a, b)), penn_leaves=True)
    cats, cows = Tree.parse("(NNS Cats)"), Tree.parse("(NNS cows)")
    expected = kernel([Tree("NNS", [word]) for word in WORDS[:2]])
    assert np.array_equal(kernel([cats, cows]), expected)
    assert expected[0, 1] > replace(kernel, penn_leaves=False)([cats], [cows])


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (0.5, r"give 3 x 3 values for so many words, not \(\)"),
        (np.ones(3), r"not \(3,\)"),
        ([[1], [1, 2], []], "return a matrix of numbers"),
        ("alike", "return a matrix of numbers, not 'alike'"),
        (None, "give 3 x 3 values"),
        (np.diag([1, np.nan, 1]), "be from -1 to 1, but is nan for 'cow::n' and 'cow::n'"),
        (np.full((3, 3), np.inf), "but is inf"),
        (3 - 3 * np.eye(3), "but is 3 for '...::n' and '...::n'"),
        (np.tri(3), "be symmetric, but is not for"),
    ],
)
def test_a_result_that_is_no_similarity_is_refused(result, message):
    def wrong(a, b):
        return result

    with pytest.raises(InputError, match=f"the similarity wrong must .*{message}"):
        SPTK(similarity=wrong)([Tree("S", WORDS)])


def test_what_cannot_go_with_it_is_refused(tiny_encoder):
    with pytest.raises(InputError, match="a space or a similarity, not both"):
        SPTK(SPACE, similarity=cosines)
    with pytest.raises(TypeError, match="similarity must be a function"):
        SPTK(similarity="wordnet")
    for space in (None, Encoder(tiny_encoder)):
        with pytest.raises(TypeError, match="space must be a WordSpace"):
            CSPTK(space, similarity=cosines)
    with pytest.raises(InputError, match="need a vector for each node"):
        DistributedTrees(SPTK(similarity=cosines)).transform(WORDS)
