"""A bundle gives its model's output on a bare machine, and opens only as data."""

import logging
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import huggingface_hub.constants as hub
import numpy as np
import pytest
from click.testing import CliRunner
from forged_models import KEPT, forge, forging
from samples import FOLDER, LABELS, NEW_PAIRS, NEW_TEXTS, PAIRS, SCORES, TEXTS
from sklearn.base import clone
from structured_rows import TRAINING
from workflows import SAMPLE

from treekernels import (
    PTK,
    SPTK,
    Encoder,
    InputError,
    PairRegressor,
    Parser,
    RelationClassifier,
    TextClassifier,
    Tree,
    TreeMaker,
    bundle,
    cli,
    load_model,
)
from treekernels.encoders import encoder, onnx_bert
from treekernels.models.config import default_config
from treekernels.models.parser import CachedParser
from treekernels.parsing.spacy_parser import PINNED_PIPELINES
from treekernels.storage import bundles
from treekernels.utils.files import checksums_under, digest, read_json, write_json

NEW = FOLDER / "questions_test.label"


@pytest.fixture(autouse=True)
def surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)


@pytest.fixture
def empty_caches(tmp_path, monkeypatch):
    """Call it to go on as on a machine that has nothing, and is offline."""

    def empty():
        monkeypatch.setenv("TREEKERNELS_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("TREEKERNELS_OFFLINE", "1")
        monkeypatch.setattr(hub, "HF_HUB_CACHE", str(tmp_path / "hub"))
        forget_encoders()

    yield empty
    forget_encoders()


def forget_encoders():
    encoder._transformers.clear()
    encoder._cache.clear()
    onnx_bert.pinned_folder.cache_clear()


def run(*arguments, status=0):
    result = CliRunner().invoke(cli.main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def linked(source, target):
    """A copy whose files must be replaced, and not written to."""
    return shutil.copytree(source, target, copy_function=os.link)


def change(file, **settings):
    write_json(file, read_json(file) | settings)


@pytest.fixture(scope="module")
def pinned(tmp_path_factory, small_parser):
    """A model with a pinned encoder and parser, and its bundle."""
    kernel = SPTK(Encoder(onnx_bert.ENGLISH, layer=2))
    model = TextClassifier(kernel, C=1, parser=small_parser).fit(TEXTS, LABELS)
    bundle(model, folder := tmp_path_factory.mktemp("pinned") / "bundle")
    return model, folder


@pytest.fixture(scope="module")
def own(tmp_path_factory, tiny_encoder):
    """A model whose encoder's folder is gone, its decisions, and its bundle."""
    copy = shutil.copytree(tiny_encoder, (base := tmp_path_factory.mktemp("own")) / "encoder")
    change(copy / "config.json", id2label={"0": "either/or"})
    change(copy / "tokenizer_config.json", model_max_length=20)
    model = TextClassifier("words_top", config={"encoder": {"model": str(copy)}})
    bundle(model.fit(TEXTS, LABELS), base / "bundle")
    decisions = model.decision_function(NEW_TEXTS)
    shutil.rmtree(copy)
    return decisions, base / "bundle"


def test_moved_and_read_only_it_gives_the_same_on_a_bare_machine(pinned, small_parser, tmp_path):
    pinned[0].save("model")
    allowed = "--parser-folder", small_parser.folder
    assert run("bundle", "model", *allowed, "--out", "made").startswith("made: a bundle of ")
    commands = [["predict", NEW, "--confidence"], ["explain", NEW_TEXTS[0]]]
    expected = "".join(run(name, "model", *rest, *allowed) for name, *rest in commands)
    moved = (tmp_path / "made").rename(tmp_path / "moved away")
    for path in (moved, *moved.rglob("*")):
        path.chmod(0o555 if path.is_dir() else 0o444)
    before = checksums_under(moved)
    lines = [[name, moved.name, *map(str, rest), "--offline"] for name, *rest in commands]
    code = (
        f"from treekernels.cli import main\nfor each in {lines}: main(each, standalone_mode=False)"
    )
    ours = "HF_", "XDG_", "ORT_", "TREEKERNELS_"
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    bare = kept | {"HOME": str(tmp_path / "home")}
    result = subprocess.run([sys.executable, "-c", code], env=bare, capture_output=True, text=True)
    assert result.stdout == expected, result.stderr
    assert checksums_under(moved) == before  # root could have written there
    assert not list((tmp_path / "home").rglob(".onnxruntime"))  # where its telemetry waits
    assert sum(file.stat().st_size for file in (tmp_path / "home").rglob("*")) < 1e6


def test_a_loaded_bundle_is_an_estimator_like_any(pinned, empty_caches):
    model, folder = pinned
    expected = model.decision_function(NEW_TEXTS)
    empty_caches()
    loaded = load_model(folder)
    bundle(loaded, "again")
    copies = pickle.loads(pickle.dumps(loaded)), clone(loaded).fit(TEXTS, LABELS)
    for each in (*copies, loaded, load_model("again")):
        forget_encoders()
        np.testing.assert_allclose(each.decision_function(NEW_TEXTS), expected, atol=1e-6)


def test_saved_again_it_needs_the_bundle_no_more(pinned, tmp_path):
    model, folder = pinned
    load_model(linked(folder, tmp_path / "bundle")).save("model")
    shutil.rmtree("bundle")
    assert str(tmp_path) not in (tmp_path / "model/header.json").read_text()
    loaded = load_model("model")
    checksum = SAMPLE["spacy"]["download"]["sha256"]
    assert loaded.parser == CachedParser(
        "spacy", language="en", split_sentences=True, sha256=checksum
    )
    assert list(loaded.predict(NEW_TEXTS)) == list(model.predict(NEW_TEXTS))


def test_the_default_parser_is_pinned():
    assert default_config()["spacy"]["download"]["sha256"] == PINNED_PIPELINES[0].archive


def test_the_stored_form(pinned):
    folder = pinned[1]
    assert read_json(folder / "bundle.json") == {
        **{"format": "treekernels bundle", "version": 1},
        **{"encoders": {onnx_bert.ENGLISH: "ba377ba44c"}, "parser": True},
    }
    terms = (folder / "LICENSES.txt").read_text()
    assert "Apache License 2.0" in terms and "MIT" in terms and (folder / "parser/LICENSE").exists()


def test_a_newer_version_is_refused(pinned, tmp_path):
    change(linked(pinned[1], tmp_path / "bundle") / "bundle.json", version=2)
    with pytest.raises(InputError, match="upgrade treekernels"):
        load_model("bundle")


@pytest.mark.parametrize("file", ["config.cfg", "tagger/model", "more.py", "vocab/keys"])
def test_a_changed_parser_is_refused_at_every_opening(pinned, small_parser, tmp_path, file):
    load_model(folder := linked(pinned[1], tmp_path / "bundle"))
    (folder / "parser" / file).unlink(missing_ok=True)
    (folder / "parser" / file).write_text("other")
    assert "parser is refused" in run("predict", folder, NEW, status=1)
    assert (
        load_model(folder, parser_folder=small_parser.folder).parser.folder == small_parser.folder
    )


def renew(folder):
    """Make the bundle's own record fit its changed encoder, as its author could."""
    [changed] = folder.glob("encoder-*")
    names, new = read_json(folder / "bundle.json")["encoders"], digest(checksums_under(changed))
    change(folder / "bundle.json", encoders=dict.fromkeys(names, new))


def test_a_changed_pinned_encoder_is_refused(pinned, tmp_path):
    [file] = (folder := linked(pinned[1], tmp_path / "bundle")).glob("encoder-*/config.json")
    change(file, num_hidden_layers=5)
    with pytest.raises(InputError, match="wrong checksum"):
        load_model(folder)
    renew(folder)
    with pytest.raises(InputError, match="not those that treekernels pins"):
        load_model(folder)


@pytest.mark.parametrize("place", ["parser", "parser/vocab", "parser/tokenizer", "encoder-*"])
def test_a_link_leads_nowhere_else(pinned, tmp_path, place):
    [inside] = (folder := linked(pinned[1], tmp_path / "bundle")).glob(place)
    inside.symlink_to(inside.rename(tmp_path / "outside"))
    with pytest.raises(InputError, match="is a link that leads out"):
        load_model(folder)


def test_a_file_managers_hidden_files_do_no_harm(pinned, tmp_path):
    for inside in (folder := linked(pinned[1], tmp_path / "bundle")).glob("*/"):
        (inside / ".DS_Store").touch()
    assert len(load_model(folder).classes_) == len(set(LABELS))


def test_an_unpinned_encoder_needs_no_option(own, empty_caches):
    decisions, folder = own
    empty_caches()
    np.testing.assert_array_equal(load_model(folder).decision_function(NEW_TEXTS), decisions)
    assert not (folder / "parser").exists() and "not known" in (folder / "LICENSES.txt").read_text()
    assert len({file.stat().st_mode for file in folder.rglob("*.*")}) == 1


@pytest.mark.parametrize(
    ("file", "settings", "cause"),
    [
        ("config.json", {"auto_map": {"AutoModel": "own.B"}}, "could name code"),
        ("config.json", {"_attn_implementation_internal": "eager"}, "could name code"),
        ("config.json", {"quantization_config": {}}, "could name code"),
        ("config.json", {"transformers_weights": ".other"}, "could name code"),
        ("config.json", {"anything": {"below": "someone/else"}}, "could name code"),
        ("config.json", {"model_type": "own"}, "architecture is 'own'"),
        ("tokenizer_config.json", {"tokenizer_file": "other"}, "could name code"),
        ("pytorch_model.bin", None, "other files.*pytorch_model.bin"),
    ],
)
def test_an_unpinned_encoder_is_only_data(own, tmp_path, file, settings, cause):
    [inside] = (folder := linked(own[1], tmp_path / "bundle")).glob("encoder-*")
    change(inside / file, **settings) if settings else (inside / file).touch()
    renew(folder)
    with pytest.raises(InputError, match=cause):
        load_model(folder)


@pytest.mark.parametrize("contents", [{"encoders": ["x"]}, {"encoders": {"x": []}}, {"parser": 1}])
def test_a_damaged_record_is_named(own, tmp_path, contents):
    change(linked(own[1], tmp_path / "bundle") / "bundle.json", **contents)
    with pytest.raises(InputError, match="^bundle: .*(damaged|refused)"):
        load_model("bundle")


def test_stanza_is_refused_with_the_reason(tmp_path):
    model = shutil.copytree(KEPT / "1/parsing", tmp_path / "model")
    forge(model, "parser", library="stanza", folder=None)
    message = run("bundle", model, "--out", "bundle", "--offline", status=1)
    assert "pickles" in message and not (tmp_path / "bundle").exists()


def test_a_spacy_model_of_ones_own_is_refused(small_parser, tmp_path):
    [meta] = shutil.copytree(small_parser.folder, tmp_path / "mine").glob("*/*/*/meta.json")
    change(meta, version="3.8.1")
    model = TextClassifier(PTK(), C=1, parser=Parser(folder="mine")).fit(TEXTS, LABELS)
    with pytest.raises(InputError, match="is not one that treekernels pins"):
        bundle(model, "bundle")
    assert os.listdir() == ["mine"]  # noqa: PTH208


def test_pairs(small_parser, empty_caches):
    model = PairRegressor([PTK()], C=1, parser=small_parser).fit(PAIRS, SCORES)
    bundle(model, "bundle")
    empty_caches()
    np.testing.assert_array_equal(load_model("bundle").predict(NEW_PAIRS), model.predict(NEW_PAIRS))


def test_a_released_model_parses_as_it_did(small_parser):
    model = load_model(KEPT / "1/parsing", parser_folder=small_parser.folder)
    bundle(model, "bundle")
    texts = ["Who wrote “Emma”?", *NEW_TEXTS]
    assert (loaded := load_model("bundle")).parser._verbatim
    np.testing.assert_array_equal(loaded.decision_function(texts), model.decision_function(texts))


def test_plain_brackets_need_no_parser(tmp_path, empty_caches):
    empty_caches()
    trees = [Tree.parse(f"(S (A {word}))") for word in "abab"]
    bundle(TextClassifier(PTK(), C=1).fit(trees, [0, 1, 0, 1]), "bundle")
    assert list(load_model("bundle").predict(trees)) == [0, 1, 0, 1]


def test_a_model_of_given_parses_gets_a_parser_that_can_be_bundled(pinned, monkeypatch, caplog):
    asked = []
    monkeypatch.setattr(bundles, "spacy_folder", lambda p: asked.append(p) or pinned[1] / "parser")
    trees = TreeMaker(parser=pinned[0].parser).transform(TEXTS)
    bundle(model := TextClassifier(PTK(), C=1).fit(trees, LABELS), "bundle")
    assert asked == [Parser("spacy", language="en", split_sentences=True)]
    assert "given parses" in caplog.text
    assert list(load_model("bundle").predict(TEXTS)) == list(model.predict(trees))


def test_only_a_bundle_is_replaced(tmp_path):
    (model := TextClassifier("tfidf").fit(TEXTS, LABELS)).save("model")
    run("bundle", "model", "--out", "bundle")
    run("bundle", "model", "--out", "bundle")
    run("bundle", "bundle", "--out", "bundle", status=1)  # it is the input
    (tmp_path / "bundle/mine.npy").write_text("kept")
    for out in ("model", "bundle", "bundle/mine.npy", "."):
        with pytest.raises(InputError, match="not a stored bundle|the current one"):
            bundle(model, out)
    assert list(load_model("bundle").predict(NEW_TEXTS)) == list(model.predict(NEW_TEXTS))


def test_a_relation_keeps_the_parser_that_only_its_explanation_needs(small_parser, empty_caches):
    config = {"ridge": {"spread": 3}}
    model = RelationClassifier("ridge_ptk_spans+ptk_path", parser=small_parser, config=config)
    X = [f"{word} <e1>{a}</e1> sees <e2>{b}</e2>" for word in ("Now", "Oh") for a, b in TRAINING]
    bundle(model.fit(X, [text.split()[0] for text in X]), "shipped")
    assert not model._model.needs_parses  # the first word is not on the path
    expected = model.explain(X[0]).to_text()
    empty_caches()
    assert run("explain", "shipped", X[0]) == expected and "-dobj->" in expected


def test_a_notice_or_an_error_gives_a_terminal_no_command(small_parser, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])  # or the command would add none
    bundle(TextClassifier(PTK(), C=1, parser=small_parser).fit(TEXTS, LABELS), "shipped")
    with forging(Path("shipped")) as (header, _):
        header["info"]["parsed_by"] = "\x1b]0;title\x07"
    said = CliRunner().invoke(cli.main, ["explain", "shipped", "Who?"], color=True).stderr
    assert "trained with \ufffd]0;title\ufffd" in said
    assert "\ufffd]0;title" in run("predict", "shipped", "\x1b]0;title.csv", status=1)


def test_a_bundle_that_the_finder_has_shown_can_be_replaced():
    bundle(model := TextClassifier("tfidf").fit(TEXTS, LABELS), "shipped")
    Path("shipped/.DS_Store").touch()
    bundle(model, "shipped")
    assert not Path("shipped/.DS_Store").exists()
