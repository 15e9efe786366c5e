"""Contextual vectors: against the encoder run by hand, and σ against its definition."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import reference
import torch
from explanations import assert_explains
from samples import LABELS, NEW_TEXTS, PAIRS, SCORES, TEXTS, random_trees
from transformers import AutoModel, AutoTokenizer, GPT2Config, GPT2Model

from treekernels import (
    CSPTK,
    PTK,
    SPTK,
    DistributedTrees,
    Encoder,
    InputError,
    Nystroem,
    PairRegressor,
    TextClassifier,
    Tree,
    load_model,
)
from treekernels.encoders import shards
from treekernels.encoders.transformer import TorchEncoder, Transformer
from treekernels.trees.forms import build_tree
from treekernels.trees.sentence import Word, split_compound

WORDS = ["cat", "dog", "eat", "it"]


@pytest.fixture(scope="module")
def by_hand(tiny_encoder):
    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder)
    model = AutoModel.from_pretrained(tiny_encoder).eval()

    def states(words, layer):
        """A row for each letter, between the two special pieces'."""
        with torch.no_grad():
            given = tokenizer(" ".join(words), return_tensors="pt")
            return model(**given, output_hidden_states=True).hidden_states[layer][0].numpy()

    return states


def test_a_word_is_the_mean_of_its_pieces(tiny_encoder, by_hand):
    sentences = [("cat", "\u200b", "is", "a"), ("dog",), ("it", "is", "tall")]
    found = Transformer(tiny_encoder).encode(sentences, [0, 1])[0]
    for layer in (0, 1):
        rows = by_hand(["cat", "is", "a"], layer)
        expected = [rows[1:4].mean(axis=0), np.zeros(16), rows[4:6].mean(axis=0), rows[6]]
        np.testing.assert_allclose(found.tokens[layer], expected, atol=3e-3)
    np.testing.assert_allclose(found.pooled / 8, by_hand(["cat is a"], 2).mean(axis=0), atol=1e-4)


def test_a_text_longer_than_the_window(tiny_encoder, by_hand):
    letters = tuple(np.random.default_rng(0).choice(list("abcdef"), 40).tolist())
    [rows] = Transformer(tiny_encoder).encode([letters], [2])[0].tokens
    first, second, third = (by_hand(letters[at : at + 20], 2)[1:-1] for at in (0, 10, 20))
    overlaps = (first[10:] + second[:10]) / 2, (second[10:] + third[:10]) / 2
    np.testing.assert_allclose(rows, np.vstack([first[:10], *overlaps, third[10:]]), atol=3e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_gpu_is_used(tiny_encoder):
    assert TorchEncoder(str(tiny_encoder), 1).device == "cuda"


@pytest.mark.parametrize("form", ["lct", "grct", "clct", "cgrct"])
def test_the_kernels_take_each_words_own_vector(tiny_encoder, by_hand, form):
    """The reference gets a lemma of its own for each token, and looks that up."""
    trees, raw = random_trees(8, form, WORDS, "xy", longest=4), {}
    for words in dict.fromkeys(tree.context for tree in trees[:6]):
        raw[words] = np.split(by_hand(words, 1)[1:-1], np.cumsum(list(map(len, words)))[:-1])
    mean = np.mean([rows.mean(axis=0) for own in raw.values() for rows in own], axis=0)
    vectors = {}

    def key(words, at, tag):
        start = 1 + sum(map(len, words[:at]))
        vector = by_hand(words, 1)[start : start + len(words[at])].mean(axis=0) - mean
        vectors[name := f"{'-'.join(words)}{at}::{tag}"] = vector / np.linalg.norm(vector)
        return name

    def renamed(node, words, above=None):
        label = node.label
        if node.kind == "LEX":
            label = key(words, node.position, label[-1])
        elif node.kind == "COMP":
            relation, head, modifier = split_compound(label)
            head = key(words, node.position if above is None else above, head[-1])
            own = modifier if above is None else key(words, node.position, modifier[-1])
            label = f"{relation}<{head},{own}>"
        below = [renamed(child, words, node.position) for child in node.children]
        return Tree(label, below, kind=node.kind)

    space, options = Encoder(tiny_encoder, 1).centred(trees[:6]), {"lam": 0.6, "mu": 0.7}
    apart = [renamed(tree, tree.context) for tree in trees]
    sigma = reference.algorithm_1(vectors, compose=np.add if form[0] == "c" else None)
    settings = {"terminal_factor": 1, "formula": "kelp", "threshold": 0.0, **options}
    expected = [[reference.kernel(x, y, sigma, **settings) for y in apart] for x in apart]
    kernel = (CSPTK if form[0] == "c" else SPTK)(space, normalize=False, **settings)
    np.testing.assert_allclose(kernel(pickle.loads(pickle.dumps(trees))), expected, rtol=3e-3)


def test_a_published_encoder_tells_senses_apart():
    def bank(text):
        words = text.split()
        root = words.index("bank")
        parse = [Word(w, w, ".", root, "punct") for w in words]
        parse[root] = Word("bank", "bank", "NN", -1, "root")
        return build_tree(parse, "loct")

    texts = "the bank gave me a loan", "my bank charges high fees", "we fished from the river bank"
    kernel, trees = SPTK(Encoder("sentence-transformers/all-MiniLM-L6-v2")), list(map(bank, texts))
    itself, money, river = kernel(trees)[0]
    assert trees[0] == trees[2] and river + 0.1 < money < itself == 1
    vectors = DistributedTrees(kernel).transform(trees)
    np.testing.assert_allclose(vectors @ vectors.T, kernel(trees), atol=1e-4)


def test_a_piece_that_spans_two_tokens_counts_for_both():
    model = Transformer("sentence-transformers/all-MiniLM-L6-v2")
    early, late = model.encode([("it", "is", "n't"), ("it", "isn", "'", "t")], [-1])
    np.testing.assert_allclose(early.tokens[0, 1], late.tokens[0, 1], atol=1e-3)  # the piece "isn"


def test_nystroem_centres_it(tiny_encoder):
    trees, encoder = random_trees(8, "lct", WORDS, "x"), Encoder(tiny_encoder)
    vectors = Nystroem(SPTK(encoder, threshold=0)).fit_transform(trees)
    expected = SPTK(encoder.centred(trees), threshold=0)(trees)
    np.testing.assert_allclose(vectors @ vectors.T, expected, atol=1e-4)


def test_shards_give_the_encoders_vectors(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "RUN", 7)
    trees, paths = random_trees(30, "lct", WORDS, "x"), [tmp_path / str(n) for n in range(6)]
    sentences, model = [tree.context for tree in trees], Transformer(tiny_encoder)
    for shard, path in enumerate(paths):
        shards.write_shard(path, model, sentences, [0, -1], shard, len(paths))
    shards.merge(paths, tmp_path / "whole")
    shards.use_encodings(tmp_path / "whole", name := str(tmp_path / "no model is here"))
    for layer in (0, -1):
        stored = Encoder(name, layer).centred(trees[:20])
        direct = Encoder(tiny_encoder, layer).centred(trees[:20])
        np.testing.assert_allclose(SPTK(stored)(trees), SPTK(direct)(trees), atol=1e-3)


def test_a_classifier_centres_it_and_its_saved_model_keeps_that(
    tiny_encoder, small_parser, tmp_path
):
    kernel = PTK() + 2 * SPTK(Encoder(tiny_encoder))
    model = TextClassifier(kernel, parser=small_parser).fit(TEXTS, LABELS)
    assert len(model._model.parts[0].kernel.k2.kernel.space.mean) == 16
    model.save(tmp_path / "model")
    code = "import sys; from treekernels import load_model; "
    code += f"model = load_model(sys.argv[1], encoder_folder={str(tiny_encoder)!r}); "
    code += "print(model.decision_function(sys.argv[2:]).tolist())"
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "model", *NEW_TEXTS])
    np.testing.assert_allclose(json.loads(printed), model.decision_function(NEW_TEXTS), atol=1e-4)


def test_an_explanation_adds_up_to_the_decision(tiny_encoder, small_parser):
    model = TextClassifier(PTK() + 2 * SPTK(Encoder(tiny_encoder)), parser=small_parser)
    assert_explains(model.fit(TEXTS, LABELS), NEW_TEXTS[0])


def test_a_saved_model_of_pairs_predicts_as_before(tiny_encoder, small_parser, tmp_path):
    pairs = PairRegressor([SPTK(Encoder(tiny_encoder))], C=1, gamma=0, parser=small_parser)
    pairs.fit(PAIRS, SCORES).save(tmp_path / "pairs")
    loaded = load_model(tmp_path / "pairs", encoder_folder=tiny_encoder)
    assert np.array_equal(loaded.predict(PAIRS), pairs.predict(PAIRS))


def test_a_prefix_is_read_but_is_no_word(tiny_encoder, by_hand):
    plain, prefixed = Encoder(tiny_encoder, 1), Encoder(tiny_encoder, 1, prefix="q: ")
    [without], [rows] = (each._raw([("a", "b")]) for each in (plain, prefixed))
    np.testing.assert_allclose(rows, by_hand(["q:", "a", "b"], 1)[3:5], atol=3e-3)
    assert not np.allclose(rows, without, atol=0.01)


def test_a_configs_prefix_is_saved_with_the_model(tiny_encoder, tmp_path):
    config = {"encoder": {"model": str(tiny_encoder), "prefix": "q:"}}
    model = TextClassifier("ridge_words_top+sentence", config=config).fit(TEXTS, LABELS)
    model.save(tmp_path / "model")
    loaded = load_model(tmp_path / "model", encoder_folder=tiny_encoder)
    assert {part.kernel.space.prefix for part in loaded._model.spec.kernels} == {"q:"}
    np.testing.assert_allclose(*(m.decision_function(NEW_TEXTS) for m in (model, loaded)))


def test_a_decoder_gives_a_warning(tiny_encoder, tmp_path, caplog):
    Transformer(tiny_encoder)
    assert "decoder" not in caplog.text
    AutoTokenizer.from_pretrained(tiny_encoder).save_pretrained(tmp_path)
    sizes = {"vocab_size": 56, "n_positions": 22, "n_embd": 16, "n_layer": 2, "n_head": 2}
    GPT2Model(GPT2Config(**sizes)).save_pretrained(tmp_path)
    Transformer(tmp_path)
    assert "is a decoder, so a word's vector sees nothing to its right" in caplog.text


def test_a_layer_beyond_the_last_is_refused(tiny_encoder):
    with pytest.raises(InputError, match="layers 0 to 2, and no layer 3"):
        SPTK(Encoder(tiny_encoder, 3))(random_trees(1, "lct", ["zebra"], "x"))


def test_a_tree_without_its_sentence_is_refused(tiny_encoder):
    [tree] = random_trees(1, "lct", ["zebra"], "x")
    with pytest.raises(InputError, match="not read from brackets"):
        SPTK(Encoder(tiny_encoder))([Tree.parse(str(tree))])
