"""The encoder alone decides whether ONNX Runtime or PyTorch runs it."""

import json
import shutil
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from treekernels import InputError
from treekernels.encoders.hub import StoredName
from treekernels.encoders.onnx_bert import ENGLISH, MULTILINGUAL
from treekernels.encoders.transformer import USE_PYTORCH, Transformer, needs_torch

LONG = [tuple("abcdefghijklmnopqrstuvwxyz")]


@pytest.fixture
def folder(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "bert")


@pytest.fixture
def without_pytorch(tiny_encoder, monkeypatch):
    for name in "torch", "transformers":
        monkeypatch.setitem(sys.modules, name, None)


def edit(file, **settings):
    file.write_text(json.dumps(json.loads(file.read_text()) | settings))


def vectors(encoder):
    return Transformer(encoder, 1).encode(LONG, [-1])[0].tokens


def test_of_the_hubs_names_only_the_pinned_do_without_pytorch():
    names = ENGLISH, MULTILINGUAL, "someone/bert", StoredName("someone/bert")
    assert list(map(needs_torch, names)) == [False, False, True, True]


@pytest.mark.parametrize(
    "settings", [{"model_type": "mpnet"}, {"hidden_act": "relu"}, {"dtype": "bfloat16"}]
)
def test_only_a_plain_berts_folder_does_without_pytorch(folder, without_pytorch, settings):
    assert not needs_torch(str(folder)) and vectors(folder).any()
    edit(folder / "config.json", **settings)
    assert needs_torch(str(folder))
    with pytest.raises(InputError, match=r'pip install "\.\[contextual\]"$'):
        Transformer(folder)


def test_a_hub_name_without_pytorch_names_the_extra(without_pytorch, monkeypatch):
    monkeypatch.delenv("TREEKERNELS_OFFLINE", raising=False)
    with pytest.raises(InputError, match=r'pip install "\.\[contextual\]"$'):
        Transformer("someone/bert")


def test_what_is_no_encoder_is_not_blamed_on_pytorch(tmp_path, without_pytorch):
    for name, cause in (tmp_path / "gone", "no such folder"), (tmp_path, "config.json"):
        assert not needs_torch(str(name))
        with pytest.raises(InputError, match=cause):
            Transformer(name)


def test_a_pinned_encoders_copy_does_without_pytorch(tmp_path, without_pytorch):
    Transformer(ENGLISH).save(tmp_path / "copy")
    assert np.array_equal(vectors(tmp_path / "copy"), vectors(ENGLISH))


def test_a_copy_of_a_bert_that_pytorch_runs_stays_with_pytorch(folder, tmp_path):
    (folder / USE_PYTORCH).touch()
    Transformer(folder).save(tmp_path / "copy")
    assert needs_torch(tmp_path / "copy")
    assert np.array_equal(vectors(tmp_path / "copy"), vectors(folder))


def test_both_runtimes_take_the_tokenizers_window(folder):
    edit(folder / "tokenizer_config.json", model_max_length=12)
    by_onnx = vectors(folder)
    (folder / USE_PYTORCH).touch()
    np.testing.assert_allclose(by_onnx, vectors(folder), atol=3e-3)


def test_a_checkpoint_with_googles_names_is_read(folder, tiny_encoder):
    weights = {
        "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): array
        for name, array in load_file(folder / "model.safetensors").items()
    }
    save_file(weights, folder / "model.safetensors")
    assert np.array_equal(vectors(folder), vectors(tiny_encoder))
