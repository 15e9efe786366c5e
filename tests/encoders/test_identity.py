"""An encoder's own window and prompt, and refusing one that is not the stored model's."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from forged_models import forging, objects
from safetensors.numpy import load_file, save_file
from samples import LABELS, NEW_TEXTS, PAIRS, SCORES, TEXTS

from treekernels import (
    Encoder,
    InputError,
    PairRegressor,
    SearchIndex,
    TextClassifier,
    bundle,
    load_model,
)
from treekernels.encoders import encoder
from treekernels.encoders.onnx_bert import ENGLISH, PINNED
from treekernels.encoders.settings import PROMPT_FILE, WINDOW_FILE
from treekernels.encoders.transformer import USE_PYTORCH, Transformer

REFUSED = "gives other vectors"
KERNELS = "ridge_words_top+sentence"


@pytest.fixture
def folder(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "bert")


@pytest.fixture
def stating(folder):
    (folder / WINDOW_FILE).write_text('{"max_seq_length": 12}')
    (folder / PROMPT_FILE).write_text('{"prompts": {"x": "q: "}, "default_prompt_name": "x"}')
    return folder


@pytest.fixture
def other(tiny_encoder, tmp_path):
    """The tiny encoder, as if it had been tuned a little further."""
    folder, random = shutil.copytree(tiny_encoder, tmp_path / "other"), np.random.default_rng(0)
    weights = load_file(file := folder / "model.safetensors")
    noisy = {k: v + random.normal(0, 0.02, v.shape).astype(v.dtype) for k, v in weights.items()}
    save_file(noisy, file)
    return folder


def trained(folder, **settings):
    config = {"encoder": {"model": str(folder), **settings}}
    return TextClassifier(KERNELS, config=config).fit(TEXTS, LABELS)


def as_released(model):
    """Remove what earlier releases did not store of an encoder."""
    with forging(model) as (header, _):
        for options in objects(header, "encoder", "sentence encoder"):
            del options["window"], options["revision"], options["probe"]
    return model


def assert_agree(one, other):
    found = (model.decision_function(NEW_TEXTS) for model in (one, other))
    np.testing.assert_allclose(*found, atol=2e-3)


def test_a_new_model_reads_as_its_encoder_states(stating, tiny_encoder):
    assert_agree(trained(stating), trained(tiny_encoder, prefix="q:", window=12))
    assert_agree(trained(stating, prefix="", window=512), trained(tiny_encoder))
    with pytest.raises(AssertionError):
        assert_agree(trained(stating, prefix=""), trained(tiny_encoder))


def test_a_bundle_keeps_the_settings_also_to_train_again(stating, tmp_path):
    bundle(model := trained(stating), tmp_path / "bundle")
    assert_agree(loaded := load_model(tmp_path / "bundle"), model)
    assert_agree(loaded.fit(TEXTS, LABELS), model)


def test_an_earlier_releases_model_keeps_its_settings(stating, tiny_encoder, tmp_path):
    (model := trained(tiny_encoder)).save(tmp_path / "model")
    assert_agree(load_model(as_released(tmp_path / "model"), encoder_folder=stating), model)


def test_the_default_encoder_has_its_window_and_its_revision():
    assert Encoder(ENGLISH)._identity[:3] == ("", 256, PINNED[ENGLISH][0])


@pytest.mark.parametrize(
    ("name", "prompts", "prefix"),
    [
        ("e5-small-v2", {}, "query:"),
        ("models--intfloat--multilingual-e5-base/snapshots/abc", {}, "query:"),
        ("multilingual-e5-large-instruct", {}, ""),
        ("e5-small-v2/mine", {}, ""),
        ("mine", {"query": "Search for: ", "document": ""}, ""),
        ("mine", {"query": "q: ", "passage": "p: "}, "q:"),
        ("mine", {"query": "q: ", "document": "d: ", "Classification": "c: "}, "c:"),
    ],
)
def test_the_prompt_where_none_is_the_default(tiny_encoder, tmp_path, name, prompts, prefix):
    folder = shutil.copytree(tiny_encoder, tmp_path / name)
    (folder / PROMPT_FILE).write_text(json.dumps({"prompts": prompts, "default_prompt_name": None}))
    Transformer(folder).save(tmp_path / "copy")  # as the workflow does
    assert Encoder(folder)._identity.prefix == Encoder(tmp_path / "copy")._identity.prefix == prefix


def test_damaged_settings_are_an_error(folder):
    (folder / WINDOW_FILE).write_text('{"max_seq_length": "long"}')
    with pytest.raises(InputError, match="cannot be loaded"):
        trained(folder)


@pytest.mark.parametrize("change", [Path, as_released], ids=["new", "released"])
def test_other_weights_are_refused_and_another_runtime_is_not(folder, other, tmp_path, change):
    (model := trained(folder)).save(path := tmp_path / "model")
    with pytest.raises(InputError, match=f"{REFUSED}.*--encoder-folder"):
        load_model(change(path), encoder_folder=other)
    (shutil.copytree(folder, moved := tmp_path / "moved") / USE_PYTORCH).touch()
    assert_agree(load_model(path, encoder_folder=moved), model)


def test_a_model_without_examples_vectors_refuses_them_too(folder, other, tmp_path):
    model = PairRegressor("svr_ctx_sptk_tokens", config={"encoder": {"model": str(folder)}})
    model.fit(PAIRS, SCORES).save(tmp_path / "model")
    assert not list((tmp_path / "model").glob("tokens*"))
    with pytest.raises(InputError, match=REFUSED):
        load_model(tmp_path / "model", encoder_folder=other)


def test_a_second_releases_model_refuses_a_stand_in_for_its_pinned_encoder(other):
    sample = Path(__file__).parents[1] / "released/161c796/models/auto_text_classes"
    with pytest.raises(InputError, match=REFUSED):
        load_model(sample, encoder_folder=other)


def test_an_index_refuses_them(folder, other, tmp_path):
    SearchIndex(TEXTS, "pooled", encoder=folder).save(tmp_path / "index")
    with pytest.raises(InputError, match=REFUSED):
        SearchIndex.load(tmp_path / "index", encoder_folder=other).search(NEW_TEXTS[0])


def test_threads_that_start_together_load_it_once(folder, monkeypatch):
    loads = []
    monkeypatch.setattr(encoder, "Transformer", lambda *a, **k: loads.append(a) or Transformer(*a))
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda text: Encoder(folder)._raw([(text,)]), "abcdefgh"))
    assert len(found) == 8 and len(loads) == 1


@pytest.mark.parametrize("letters", [19, 20, 21, 30, 31, 95])
def test_every_word_of_a_long_text_has_a_vector(tiny_encoder, letters):
    [rows] = Encoder(tiny_encoder)._raw([("a",) * letters])
    assert len(rows) == letters and rows.any(axis=1).all()
