"""A kernel on texts of several sentences is the sum over their pairs of sentences."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import reference
from forests import LEMMAS, SPACE
from samples import random_trees

from treekernels import ADD, CSPTK, PTK, RADD, RFADD, SPTK, SSTK, Encoder, InputError, Tree
from treekernels.kernels.algebra import by_node
from treekernels.kernels.distributed_trees import Distributed
from treekernels.kernels.engine import panels, pieces, tiler
from treekernels.kernels.learnt_operators import FullAdditive
from treekernels.pipeline import gram_shards
from treekernels.pipeline.value_files import read_values
from treekernels.trees import forest
from treekernels.trees.forms import TOKENS, tree_of

DECAYS = {"lam": 0.6, "mu": 0.5, "terminal_factor": 1, "formula": "kelp"}
VECTORS = {f"{word}::{tag}": SPACE[word].astype(float) for word in LEMMAS[:9] for tag in "nv"}
DEFINITIONS = {
    "PTK": (PTK(**DECAYS), partial(reference.kernel, sigma=reference.equal_labels, **DECAYS)),
    "CSPTK": (
        CSPTK(SPACE, threshold=0, **DECAYS),
        partial(reference.kernel, sigma=reference.algorithm_1(VECTORS, compose=np.add), **DECAYS),
    ),
    "SSTK": (SSTK(), partial(reference.subset_kernel, lam=0.4, include_leaves=True, whole=False)),
}
SMALL = panels.Sizes(40, 2, 3)


def documents(form="clct"):
    """Lists of sentences, and their trees."""
    trees = iter(random_trees(25, form, LEMMAS[:9], "ab", longest=4))
    texts = [[next(trees) for _ in range(count)] for count in (1, 9, 2, 1, 1, 7, 1, 3)]
    return texts, [Tree("text", own, kind="FOREST") if own[1:] else own[0] for own in texts]


@pytest.fixture(scope="module", params=DEFINITIONS)
def defined(request):
    kernel, definition = DEFINITIONS[request.param]
    texts, trees = documents()
    sums = [[sum(definition(a, b) for a in x for b in y) for y in texts] for x in texts]
    return kernel, trees, np.array(sums)


@pytest.fixture(params=[panels.SIZES, SMALL], ids=["whole", "in pieces"])
def sizes(request, monkeypatch):
    monkeypatch.setattr(panels, "SIZES", request.param)
    monkeypatch.setattr(panels, "CONTEXTUAL_SIZES", request.param)


@pytest.mark.parametrize("normalize", [False, True])
def test_every_call_gives_the_sum_over_sentences(defined, sizes, normalize, tmp_path):
    kernel, trees, sums = defined
    kernel, norms = replace(kernel, normalize=normalize, n_jobs=2), np.sqrt(sums.diagonal())
    sums = sums / np.outer(norms, norms) if normalize else sums
    close = partial(np.testing.assert_allclose, rtol=1e-5, atol=1e-7)
    close(kernel(trees), sums)
    close(kernel(trees[1:], trees[:6]), sums[1:, :6])
    close(kernel.paired(trees, trees[::-1]), sums[:, ::-1].diagonal())
    close(kernel.diag(trees), sums.diagonal())
    for shard in range(2):
        gram_shards.write_shard(tmp_path / str(shard), kernel, forest.Forest.of(trees), shard, 2)
    gram_shards.merge([tmp_path / "0", tmp_path / "1"], tmp_path / "gram")
    close(read_values(tmp_path / "gram"), sums)

    nodes, pairs = by_node(kernel.against(trees), trees[1]), kernel._by_node_pair(*trees[1::4])
    close(nodes.sum(axis=0), sums[1])
    close(pairs.sum(axis=1), nodes[:-1, 5])
    assert not pairs[0].any() and not pairs[:, 0].any()


def test_a_sentences_nodes_have_its_own_value(sizes):
    (texts, trees), kernel = documents(), PTK(normalize=False)
    nodes = by_node(kernel.against(trees), trees[1])[1:-1]
    starts = np.cumsum([0, *(tree.size for tree in texts[1][:-1])])
    np.testing.assert_allclose(np.add.reduceat(nodes, starts), kernel(texts[1], trees))


def test_no_tile_grows_with_a_text(monkeypatch):
    monkeypatch.setattr(panels, "SIZES", SMALL)
    cells, compute = [], pieces.compute_tile

    def counted(decay, rows, syntactic, columns, *more):
        cells.append(len(rows.at_node) * len(columns.subtrees.at_node))
        return compute(decay, rows, syntactic, columns, *more)

    monkeypatch.setattr(pieces, "compute_tile", counted)
    monkeypatch.setattr(tiler, "along", None)  # which takes a row whole
    long = [Tree("text", documents()[0][1] * times, kind="FOREST") for times in (2, 5)]
    assert SPTK(SPACE)(long) == pytest.approx(np.ones((2, 2)))
    assert max(cells) <= SMALL.block_nodes**2


def test_a_value_that_overflows_in_a_piece_is_refused(sizes):
    chain = Tree.parse("(a " * 200 + "a" + ")" * 200)
    with pytest.raises(InputError, match="too large for a 64-bit float"):
        PTK(mu=1000)([Tree("text", [chain, chain], kind="FOREST")])


def test_the_word_kernel_on_a_wide_tree_is_the_sum_over_words(sizes, tiny_encoder, monkeypatch):
    monkeypatch.setattr(forest, "WIDEST", 7)
    texts = " ".join(LEMMAS[:60]), "a short one", "ab cd " * 30
    trees, encoder = [tree_of(text, TOKENS, True) for text in texts], Encoder(tiny_encoder)
    kernel = SPTK(encoder, threshold=None, power=2, syntax_weight=0)
    words = encoder._vectors(trees)
    sums = np.array([[((x @ y.T) ** 2).sum() for y in words] for x in words])
    norms = np.sqrt(sums.diagonal())
    np.testing.assert_allclose(kernel(trees), sums / np.outer(norms, norms), rtol=1e-5)
    expected = ((words[0] @ words[1].T) ** 2).sum(axis=1) / norms[0] / norms[1]
    found = by_node(kernel.against(trees[1:2]), trees[0])[1:-1, 0]
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_distributed_trees_refuse_what_they_would_have_to_hold_at_once(tiny_encoder):
    tree = tree_of("a " * 10_000, TOKENS, True)
    with pytest.raises(InputError, match="at most 10,000 nodes.*exact kernel"):
        Distributed(SPTK(Encoder(tiny_encoder)), 64).vectors([tree])
    with pytest.raises(InputError, match="at most 10,000 nodes.*take a part"):
        Distributed(PTK(), 64)._vector_by_node(tree)


def test_a_wide_flat_tree_is_taken_in_stretches(monkeypatch):
    monkeypatch.setattr(forest, "WIDEST", 3)
    kernel = PTK(normalize=False)
    whole, *parts = (
        tree_of(text, TOKENS, True) for text in ("a b a b c a b", "a b a", "b c a", "b")
    )
    assert kernel([whole]).item() == pytest.approx(kernel(parts).sum())
    assert kernel._by_node_pair(whole, whole).sum() == pytest.approx(kernel(parts).sum())


@pytest.mark.parametrize(
    "kernel",
    [
        ADD(SPACE, alpha=0.2, normalize=False),
        RADD(SPACE, normalize=False),
        RFADD(SPACE, FullAdditive({}, fallback=(np.eye(50), 2 * np.eye(50))), normalize=False),
        Distributed(PTK(normalize=False), 64),
    ],
    ids=lambda kernel: type(kernel).__name__,
)
def test_a_texts_vector_is_the_sum_of_its_sentences(kernel):
    texts, trees = documents("grct")
    sums = [kernel.vectors(own).sum(axis=0) for own in texts]
    np.testing.assert_allclose(kernel.vectors(trees), sums, atol=1e-4)
    nodes = kernel._vector_by_node(trees[2])
    first = nodes[1 : 1 + texts[2][0].size].sum(axis=0)
    np.testing.assert_allclose(first, kernel.vectors(texts[2][:1])[0], atol=1e-4)
