"""The encoder without PyTorch, against PyTorch's."""

import numpy as np
import pytest
from samples import TEXTS

from treekernels import InputError
from treekernels.encoders import onnx_bert
from treekernels.encoders.onnx_bert import ENGLISH, PINNED, OnnxBert, pinned_folder
from treekernels.encoders.transformer import TorchEncoder, Transformer
from treekernels.trees.forms import tokens_of


@pytest.mark.parametrize("published", [False, True], ids=["tiny", "default"])
def test_every_layer_is_pytorchs(published, tiny_encoder):
    folder = pinned_folder(ENGLISH) if published else tiny_encoder
    own, theirs = OnnxBert(folder), TorchEncoder(str(folder), 1)
    ids = np.random.default_rng(0).integers(own.tokenizer.get_vocab_size(), size=(3, 17)).tolist()
    layers = [*range(own.layers + 1), -1]
    np.testing.assert_allclose(own.states(ids, layers), theirs.states(ids, layers), atol=1e-4)


def test_a_vector_does_not_depend_on_the_batch_or_the_threads():
    sentences, alone = list(map(tokens_of, TEXTS)), Transformer(ENGLISH, 1)
    for sentence, found in zip(
        sentences, Transformer(ENGLISH, 2).encode(sentences, [4]), strict=True
    ):
        [expected] = alone.encode([sentence], [0.67])
        np.testing.assert_allclose(found.tokens, expected.tokens, rtol=1e-3, atol=1e-5)  # 16 bits
        np.testing.assert_allclose(found.pooled, expected.pooled, atol=1e-4)


def test_the_kept_graph_may_be_damaged_or_have_no_place(tiny_encoder, cache, monkeypatch):
    def states():
        return OnnxBert(tiny_encoder).states([[1, 2, 3]], [-1])

    expected = states()
    [kept] = cache.iterdir()
    whole = kept.read_bytes()
    for content in whole, b"", whole[: len(whole) // 2]:
        kept.write_bytes(content)
        assert np.array_equal(states(), expected) and kept.read_bytes() == whole
    monkeypatch.setenv("TREEKERNELS_CACHE", str(kept))  # a file
    assert np.array_equal(states(), expected)


def test_equal_pieces_go_through_the_network_once(monkeypatch):
    encoder, seen = Transformer(ENGLISH, 1), []
    sentences = [("I", "do", "n't"), ("I", "don", "'", "t")]
    alone = [encoder.encode([sentence], [-1])[0].tokens for sentence in sentences]
    states = encoder._network.states
    monkeypatch.setattr(encoder._network, "states", lambda *a: seen.extend(a[0]) or states(*a))
    together = [each.tokens for each in encoder.encode(sentences, [-1])]
    assert len(seen) == 1 and all(map(np.array_equal, together, alone))


def test_a_wrong_checksum_is_refused(monkeypatch):
    monkeypatch.setitem(onnx_bert.PINNED, ENGLISH, (*PINNED[ENGLISH][:-1], "0" * 64))
    with pytest.raises(InputError, match="model.safetensors has the wrong checksum"):
        pinned_folder.__wrapped__(ENGLISH)


def test_the_encoders_tokens_need_no_parser():
    assert tokens_of("It’s so-so :( 3.5") == (*("It", "'", "s", "so", "-", "so"), *":(3.5")
    assert tokens_of("हिन्दी 很好 ok") == ("हिन्दी", "很", "好", "ok")
