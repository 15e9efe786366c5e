import gzip
import json
import random

import numpy as np
import pytest
from corpora import count_files
from scipy import sparse

from treekernels import InputError, WordSpace
from treekernels.space import counts
from treekernels.space.evaluate import word_similarity
from treekernels.space.reduce import ppmi, reduce

KELP = "3 2\nplay::v\t1\t0\t3,4\nNew York\t1\t0\t1,0\nplay\t1\t0\t0,2\n"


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
    monkeypatch.setattr("treekernels.space.reduce.BATCH_CELLS", batch)
    table = sparse.csr_array([[3, 1], [0, 4]])
    expected = [[np.log((3 / 4) / (3 / 8)), 0], [0, np.log(1 / (5 / 8))]]
    np.testing.assert_allclose(ppmi(table, 1).toarray(), expected, rtol=1e-6)
    smoothed = 5**0.5 / (3**0.5 + 5**0.5)
    assert ppmi(table, 0.5)[1, 1] == pytest.approx(-np.log(smoothed))


@pytest.mark.parametrize("power", [0.5, 1])
def test_the_space_equals_a_dense_svd(sentences, count, power, tmp_path):
    count([*sentences, ["alone"]], window=2, min_count=1, features=30).save(tmp_path / "c")
    counted = counts.Counts.load(tmp_path / "c")
    space = reduce(counted, dim=8, context_power=0.75, singular_power=power, seed=0)
    assert set(counted.targets) - set(space) == {"alone"}
    u, singular, _ = np.linalg.svd(ppmi(counted.matrix, 0.75).toarray())
    expected = (u[:, :8] * singular[:8] ** power)[[counted.targets.index(w) for w in space]]
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    found = np.array(list(space.values()))
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-3)


def test_a_corpus_that_is_too_small(sentences, count):
    with pytest.raises(InputError, match="min_count"):
        count(sentences, window=2, min_count=10**6, features=5)
    counted = count(sentences, window=2, min_count=1, features=30)
    with pytest.raises(InputError, match="lower space.dim"):
        reduce(counted, dim=250, context_power=1, singular_power=1, seed=0)


@pytest.mark.parametrize("encode", [bytes, gzip.compress, lambda b: b.replace(b"\n", b"\r\n")])
def test_kelp_text(tmp_path, encode):
    (tmp_path / "space").write_bytes(encode(KELP.encode()))
    space = WordSpace.load(tmp_path / "space")
    assert (list(space), space.dim) == (["play::v", "New York", "play"], 2)
    assert space["play::v"] == pytest.approx([0.6, 0.8])
    assert space["play::n"] == pytest.approx([0, 1])
    assert "work::v" not in space


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (KELP + "x\t1\t0\t1\n", "line 5: 1 values"),
        (KELP + "x\t1\t0\t1,b\n", "line 5: bad vector"),
        (KELP + "x 1 0\n", "line 5: .*4 tab-separated"),
        (KELP + "x\t1\t0\t1,nan\n", "'x' is not finite"),
        (KELP + "play\t1\t0\t1,1\n", "'play' occurs twice"),
        (KELP.replace("3 2", "4 2"), "promises 4 words, but 3 follow"),
        ("3 2\n", "no vectors"),
    ],
)
def test_bad_kelp_text(tmp_path, text, cause):
    (tmp_path / "space.txt").write_text(text)
    with pytest.raises(InputError, match=f"space.txt.*{cause}"):
        WordSpace.load(tmp_path / "space.txt")


def test_our_format(tmp_path):
    space, path = WordSpace(["a", "é b"], [[1, 2], [3, 4]]), tmp_path / "space"
    WordSpace(["old"], [[1]]).save(path)
    space.save(path)
    assert WordSpace.load(path) == space
    (path / "notes.txt").write_text("mine")
    for taken in (tmp_path, path, path / "notes.txt"):
        with pytest.raises(InputError, match="exists and is not a stored word space"):
            space.save(taken)

    header = json.loads((path / "header.json").read_text())
    (path / "vectors.npy").write_bytes(b"")
    with pytest.raises(InputError, match="not a whole"):
        WordSpace.load(path)
    (path / "header.json").write_text(json.dumps(header | {"version": 2}))
    with pytest.raises(InputError, match="version 2"):
        WordSpace.load(path)


def test_word_similarity(tmp_path):
    space = WordSpace(list("abcd"), [[1, 0], [1, 0.1], [1, 1], [0, 1]])
    (tmp_path / "ratings").write_text("A\tb\t9\na c 1\na d 5\na unknown 3\n")
    assert word_similarity(space, tmp_path / "ratings") == pytest.approx((0.5, 3, 4))


def test_a_rated_word_stands_for_its_most_frequent_tag(tmp_path):
    space = WordSpace(["a::n", "b::v", "c::n", "b::n"], [[1, 0], [1, 0.1], [1, 1], [0, 1]])
    (tmp_path / "ratings").write_text("a b 9\na c 5\na b::n 1\n")
    assert word_similarity(space, tmp_path / "ratings") == pytest.approx((1, 3, 3))
