"""From counts to a space, and scoring it against ratings."""

import random

import numpy as np
import pytest
from corpora import count_files
from scipy import sparse

from treekernels import InputError, WordSpace
from treekernels.space.build import context_weights, factorise, ppmi
from treekernels.space.evaluate import word_similarity


@pytest.fixture
def sentences():
    pick, words = random.Random(0), [f"w{i}" for i in range(40)]
    weights = [1 / rank for rank in range(1, 41)]
    return [pick.choices(words, weights, k=pick.randrange(9)) for _ in range(300)]


@pytest.fixture
def count(tmp_path):
    def counted(sentences, **settings):
        (tmp_path / "corpus.txt").write_text("\n".join(map(" ".join, sentences)))
        return count_files([tmp_path / "corpus.txt"], tmp_path, **settings)

    return counted


@pytest.mark.parametrize("batch", [1, 100])
def test_ppmi_by_hand(batch, monkeypatch):
    monkeypatch.setattr("treekernels.space.build.BATCH_CELLS", batch)
    table = sparse.csr_array([[3, 1], [0, 4]])
    expected = [[np.log((3 / 4) / (3 / 8)), 0], [0, np.log(1 / (5 / 8))]]
    np.testing.assert_allclose(
        ppmi(table, context_weights(table, 1)).toarray(), expected, rtol=1e-6
    )
    smoothed = 5**0.5 / (3**0.5 + 5**0.5)
    assert ppmi(table, context_weights(table, 0.5))[1, 1] == pytest.approx(-np.log(smoothed))


@pytest.mark.parametrize("power", [0.5, 1])
def test_the_space_equals_a_dense_svd(sentences, count, power):
    counted = count([*sentences, ["alone"]], window=2, min_count=1, features=30)
    space, _ = factorise(counted, dim=8, context_power=0.75, singular_power=power, seed=0)
    assert set(counted.targets) - set(space) == {"alone"}
    u, singular, _ = np.linalg.svd(
        ppmi(counted.matrix, context_weights(counted.matrix, 0.75)).toarray()
    )
    expected = (u[:, :8] * singular[:8] ** power)[[counted.targets.index(w) for w in space]]
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    found = np.array(list(space.values()))
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-3)


def test_a_corpus_without_frequent_words(sentences, count):
    with pytest.raises(InputError, match="min_count"):
        count(sentences, window=2, min_count=10**6, features=5)


def test_a_corpus_too_small_for_the_dimensions(sentences, count):
    counted = count(sentences, window=2, min_count=1, features=30)
    with pytest.raises(InputError, match="lower space.dim"):
        factorise(counted, dim=250, context_power=1, singular_power=1, seed=0)


def test_word_similarity(tmp_path):
    space = WordSpace(list("abcd"), [[1, 0], [1, 0.1], [1, 1], [0, 1]])
    (tmp_path / "ratings").write_text("A\tb\t9\na c 1\na d 5\na unknown 3\n")
    assert word_similarity(space, tmp_path / "ratings") == pytest.approx((0.5, 3, 4))


def test_a_rated_word_stands_for_its_most_frequent_tag(tmp_path):
    space = WordSpace(["a::n", "b::v", "c::n", "b::n"], [[1, 0], [1, 0.1], [1, 1], [0, 1]])
    (tmp_path / "ratings").write_text("a b 9\na c 5\na b::n 1\n")
    assert word_similarity(space, tmp_path / "ratings") == pytest.approx((1, 3, 3))
