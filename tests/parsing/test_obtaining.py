"""Getting a parser's model, from a mock server on loopback."""

import json
import shutil
from functools import partial
from hashlib import md5, sha256
from pathlib import Path

import pytest
import spacy
import stanza
import tiny_stanza
import torch
from stanza.resources import common

from treekernels import InputError, Parser, TreeMaker
from treekernels.parsing.parsers import open_parser, parse_texts
from treekernels.parsing.stanza_parser import models_of

VERSION = stanza.__resources_version__
INDEX, TAGGER = f"/resources_{VERSION}.json", "/en/pos/tiny.pt"
TEXT = "The cat sleeps near dogs and goats ."


@pytest.fixture
def hub(server, cache, stanza_folder, tmp_path, monkeypatch):
    """A server with the tiny pipeline, which `stanza.download` asks. Stanza's folder is empty."""
    index = json.loads((stanza_folder / "resources.json").read_text())
    index["english"] = index["eng"] = {"alias": "en"}
    index["url"] = server.url + "/{lang}/{filename}"
    for stage in tiny_stanza.STAGES:
        model = (stanza_folder / "en" / stage / "tiny.pt").read_bytes()
        server.pages[f"/en/{stage}/tiny.pt"] = model
        index["en"][stage]["tiny"]["md5"] = md5(model).hexdigest()
    server.pages[INDEX] = json.dumps(index).encode()
    server.index, server.own = index, tmp_path / "own"
    monkeypatch.delenv("TREEKERNELS_OFFLINE", raising=False)
    monkeypatch.setattr(common, "DEFAULT_MODEL_DIR", str(server.own))
    mirrored = partial(stanza.download, resources_url=server.url, model_url="default")
    monkeypatch.setattr(stanza, "download", mirrored)
    return server


def opened(**settings):
    return open_parser("stanza", {"folder": None, "language": "en"} | settings, threads=1)


def install(source, target, index):
    shutil.copytree(source / "en", target / "en")
    (target / "resources.json").write_text(json.dumps(index))
    return target


@pytest.mark.parametrize("offline", "01")
def test_it_is_downloaded_once_under_any_of_its_names(hub, monkeypatch, offline):
    assert parse_texts(opened(language="English"), [TEXT])[0][2].lemma == "sleep"
    hub.asked.clear()
    monkeypatch.setenv("TREEKERNELS_OFFLINE", offline)
    for language in ("en", "eng", "EN"):
        assert opened(language=language).description.endswith(language)
    assert hub.asked == []


def test_an_unknown_language_is_named(hub):
    with pytest.raises(InputError, match="no models for the language 'elvish'.*--language"):
        opened(language="elvish")


FAULTS = {
    "busy": (503, {}, b""),
    "cut": (200, {"Content-Length": 10**6}, b"PK"),
    "error page": b"<html>Sign in</html>",
}


@pytest.mark.parametrize("page", [INDEX, TAGGER])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_download_is_an_error_and_the_next_try_mends_it(hub, page, fault):
    whole, hub.pages[page] = hub.pages[page], FAULTS[fault]
    with pytest.raises(InputError, match="could not be downloaded.*run again.*--parser-folder"):
        opened()
    hub.pages[page] = whole
    assert parse_texts(opened(), [TEXT])
    assert hub.asked.count("/en/tokenize/tiny.pt") == 1


def test_an_untrusted_certificate_is_named(hub, tls_server, monkeypatch):
    monkeypatch.setattr(stanza, "download", partial(stanza.download, resources_url=tls_server.url))
    with pytest.raises(InputError, match=r"certificate is not trusted.*\$REQUESTS_CA_BUNDLE"):
        opened()


def test_offline_nothing_is_asked_or_stored(hub, cache, monkeypatch):
    monkeypatch.setenv("TREEKERNELS_OFFLINE", "1")
    with pytest.raises(InputError, match="Stanza's model for the language 'en' is not on this"):
        opened()
    download = {"sha256": "0" * 64, "sources": [{"url": f"{hub.url}/model.zip"}]}
    with pytest.raises(InputError, match="spaCy's model is not on this machine"):
        open_parser("spacy", {"folder": None, "download": download}, threads=1)
    assert (hub.asked, list(cache.iterdir())) == ([], [])


def test_models_in_stanzas_own_folder_need_no_download(hub, stanza_folder):
    install(stanza_folder, hub.own, hub.index)
    assert parse_texts(opened(), [TEXT]) and hub.asked == []


def test_an_incomplete_folder_of_stanzas_own_is_left_alone(hub, stanza_folder):
    (tagger := install(stanza_folder, hub.own, hub.index) / "en/pos/tiny.pt").unlink()
    assert parse_texts(opened(), [TEXT]) and not tagger.exists()


def test_only_a_damaged_file_of_the_cache_is_fetched_again(hub, stanza_folder, cache):
    folder = install(stanza_folder, cache / f"stanza-{VERSION}", hub.index)
    (folder / "en/pos/tiny.pt").write_bytes(b"half")
    assert parse_texts(opened(), [TEXT]) and hub.asked == [TAGGER]


def test_a_damaged_copy_of_spacys_model_is_unpacked_again(cache, tmp_path):
    spacy.blank("en").to_disk(tmp_path / "blank")
    archive = Path(shutil.make_archive(tmp_path / "model", "zip", tmp_path / "blank"))
    download = {"sha256": sha256(archive.read_bytes()).hexdigest(), "sources": [{"path": archive}]}
    first = open_parser("spacy", settings := {"folder": None, "download": download}, threads=1)
    next(cache.rglob("meta.json")).write_text("{")
    assert open_parser("spacy", settings, threads=1).description == first.description


def test_a_fault_of_the_cache_is_named(hub, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TREEKERNELS_CACHE", str(tmp_path / "file"))
    with pytest.raises(InputError, match=r"cannot be written.*\$TREEKERNELS_CACHE"):
        opened()


@pytest.mark.parametrize(
    ("broken", "cause"),
    [("", "there is no folder"), ("resources.json", "holds no Stanza"), ("en/pos", "be loaded")],
)
def test_a_broken_folder_that_the_user_names_is_an_error(hub, stanza_folder, broken, cause):
    target = install(stanza_folder, hub.own, hub.index) / broken
    shutil.rmtree(target) if target.is_dir() else target.write_text("<html>")
    with pytest.raises(InputError, match=f"^stanza: .*{cause}"):
        opened(folder=str(hub.own))
    assert hub.asked == []


@pytest.mark.parametrize(
    ("lacking", "start"),
    [
        ("lemma", "(LEX##sleeps::v(LEX##cat::n(LEX##the::d))(LEX##dogs::n(LEX##goats::n)))"),
        ("depparse", "(LEX##the::d(LEX##cat::n)(LEX##sleep::v)(LEX##near::i)"),
        ("pos", "(LEX##the::f(LEX##cat::f)(LEX##sleeps::f)"),
    ],
)
def test_a_language_works_with_the_processors_that_it_has(hub, caplog, lacking, start):
    del hub.index["en"][lacking], hub.index["en"]["packages"]["default"][lacking]
    hub.pages[INDEX] = json.dumps(hub.index).encode()
    [sentence] = parse_texts(opened(), [TEXT])
    [tree] = TreeMaker("loct", parser=Parser("stanza")).transform([sentence])
    assert str(tree).startswith(start) and f"without {lacking}" in caplog.text


def test_multiword_tokens_and_word_vectors_come_too_and_entities_do_not(tmp_path):
    vectors = {"dependencies": [{"model": "pretrain", "package": "wiki"}]}
    french = {name: {"gsd": {}} for name in ("tokenize", "mwt", "depparse", "ner")}
    french |= {"pos": {"gsd": vectors}, "pretrain": {"wiki": {}}}
    default = dict.fromkeys(["tokenize", "mwt", "pos", "depparse", "ner"], "gsd")
    french["packages"] = {"default": default | {"lemma": "identity"}}
    (tmp_path / "resources.json").write_text(json.dumps({"fr": french}))
    expected = [(name, "gsd") for name in ("tokenize", "mwt", "pos", "depparse")]
    assert models_of(tmp_path, "fr").files == [*expected, ("pretrain", "wiki")]


def test_it_runs_on_a_gpu_if_there_is_one(stanza_folder):
    parser = opened(folder=str(stanza_folder))
    assert parser.device == ("cuda" if torch.cuda.is_available() else "cpu")
    assert parse_texts(parser, [TEXT])[0][2].relation == "root"


def test_the_gpu_is_taken_and_a_full_one_is_named(stanza_folder, monkeypatch):
    def move(_, device):
        if str(device) == "cuda":
            raise torch.cuda.OutOfMemoryError

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.nn.Module, "to", move)
    with pytest.raises(InputError, match="GPU has too little free memory.*CUDA_VISIBLE_DEVICES"):
        opened(folder=str(stanza_folder))
