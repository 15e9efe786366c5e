"""Getting a parser's model from a mock hub on loopback, and what stands in when that fails."""

import json
import shutil
from hashlib import md5, sha256
from pathlib import Path
from types import SimpleNamespace

import pooch.core
import pytest
import spacy
import stanza
import tiny_stanza
import torch
from huggingface_hub import constants
from stanza.resources import common

from treekernels import InputError, Parser, TreeMaker
from treekernels.models import parser as models
from treekernels.parsing.choice import read_choice
from treekernels.parsing.fallback import reconsider
from treekernels.parsing.parsers import choose_parser, open_parser, parse_texts
from treekernels.parsing.stanza_models import models_of
from treekernels.utils.files import digest

VERSION = stanza.__resources_version__
INDEX = f"/resources_{VERSION}.json"
FILES = f"/stanfordnlp/stanza-en/resolve/v{VERSION}/models"
ASKED, TAGGER = f"{FILES}/default.zip", f"{FILES}/pos/tiny.pt"
STANZA = "stanza", {"folder": None, "language": "en"}
TEXT = "The cat sleeps near dogs and goats ."


@pytest.fixture
def hub(server, cache, stanza_folder, tmp_path, monkeypatch):
    """It serves the tiny pipeline under the published addresses. Stanza's own folder is empty."""
    index = json.loads((stanza_folder / "resources.json").read_text())
    index["english"] = index["eng"] = {"alias": "en"}
    index["url"] = "https://huggingface.co/stanfordnlp/stanza-{lang}/resolve/v{resources_version}"
    index["url"] += "/models/{filename}"
    for stage in tiny_stanza.STAGES:
        model = (stanza_folder / "en" / stage / "tiny.pt").read_bytes()
        server.pages[f"{FILES}/{stage}/tiny.pt"] = model
        index["en"][stage]["tiny"]["md5"] = md5(model).hexdigest()
    server.pages |= {INDEX: json.dumps(index).encode(), ASKED: b""}
    server.index, server.own = index, tmp_path / "own"
    for name in ("TREEKERNELS_OFFLINE", "STANZA_MODEL_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(server.own))
    monkeypatch.setattr(common, "DEFAULT_MODEL_DIR", str(server.own))
    monkeypatch.setattr(common, "DEFAULT_MODEL_URL", "default")
    monkeypatch.setattr(common, "DEFAULT_RESOURCES_URL", server.url)
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    server.while_waiting = {}  # pages that are there after a pause
    pause = SimpleNamespace(sleep=lambda _: server.pages.update(server.while_waiting))
    monkeypatch.setattr(pooch.core, "time", pause)
    return server


@pytest.fixture
def candidates(tmp_path):
    spacy.blank("en").to_disk(tmp_path / "blank")
    return [STANZA, ("spacy", {"folder": str(tmp_path / "blank"), "language": "en"})]


@pytest.fixture
def command(candidates, monkeypatch):
    """The parser that a new process would take."""

    def choose():
        monkeypatch.setattr(models, "_choices", {})
        return models._choice(candidates)["name"]

    return choose


def opened(**settings):
    return open_parser("stanza", STANZA[1] | settings, threads=1)


def install(source, target, index):
    shutil.copytree(source / "en", target / "en")
    (target / "resources.json").write_text(json.dumps(index))
    return target


def test_it_is_downloaded_once_under_any_of_its_names(hub, monkeypatch):
    assert parse_texts(opened(language="English"), [TEXT])[0][2].lemma == "sleep"
    hub.asked.clear()
    monkeypatch.setenv("TREEKERNELS_OFFLINE", "1")
    for language in ("en", "eng", "EN"):
        assert opened(language=language).description.endswith(language)
    assert hub.asked == []


def test_an_unknown_language_is_named(hub):
    with pytest.raises(InputError, match="no models for the language 'elvish'.*--language"):
        opened(language="elvish")


FAULTS = {
    "busy": (503, {}, b""),
    "limited": (429, {}, b""),
    "cut": (200, {"Content-Length": 10**6}, b"PK"),
    "error page": b"<html>Sign in</html>",
}


@pytest.mark.parametrize("page", [INDEX, TAGGER])
@pytest.mark.parametrize("fault", ["busy", "limited", "cut"])
def test_a_passing_fault_is_waited_out(hub, command, page, fault):
    hub.while_waiting[page], hub.pages[page] = hub.pages[page], FAULTS[fault]
    assert command() == "stanza"
    assert hub.asked.count(page) == 2


@pytest.mark.parametrize("page", [INDEX, TAGGER])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_longer_fault_leaves_no_choice_and_no_broken_file(
    hub, command, cache, caplog, page, fault
):
    whole, hub.pages[page] = hub.pages[page], FAULTS[fault]
    assert command() == "spacy"
    assert hub.asked.count(page) == 3
    assert "stands in, for now" in caplog.text and "run again" in caplog.text
    kept = {path.read_bytes() for path in cache.rglob("*") if path.is_file()}
    assert kept <= {each for name, each in hub.pages.items() if name != page}
    hub.pages[page] = whole
    assert command() == "stanza"
    assert hub.asked.count(f"{FILES}/tokenize/tiny.pt") == 1


def test_offline_nothing_is_asked_or_stored(hub, command, cache, monkeypatch):
    monkeypatch.setenv("TREEKERNELS_OFFLINE", "1")
    with pytest.raises(InputError, match="Stanza's model for the language 'en' is not on this"):
        opened()
    download = {"sha256": "0" * 64, "sources": [{"url": f"{hub.url}/model.zip"}]}
    with pytest.raises(InputError, match="spaCy's model is not on this machine"):
        open_parser("spacy", {"folder": None, "download": download}, threads=1)
    assert (command(), hub.asked, list(cache.iterdir())) == ("spacy", [], [])
    monkeypatch.delenv("TREEKERNELS_OFFLINE")
    assert command() == "stanza"


@pytest.mark.parametrize("mended", ["hub", "own folder"])
def test_a_refusal_holds_only_while_it_lasts(hub, command, stanza_folder, tmp_path, mended):
    hub.pages[ASKED] = (403, {}, b"")
    with pytest.raises(InputError, match="is available. stanza: the model hub answered 403"):
        choose_parser([STANZA], tmp_path / "record")
    assert (command(), command(), set(hub.asked)) == ("spacy", "spacy", {ASKED})
    if mended == "hub":
        hub.pages[ASKED] = b""
    else:
        install(stanza_folder, hub.own, hub.index)
    assert command() == "stanza"


def test_a_workflow_chooses_again_once_the_fault_is_over(hub, candidates, tmp_path):
    whole, hub.pages[INDEX] = hub.pages[INDEX], FAULTS["busy"]
    choose_parser(candidates, record := tmp_path / "record")
    assert "stands in, for now" in reconsider(record)[0]
    assert read_choice(record)["name"] == "spacy"
    hub.pages[INDEX] = whole
    assert "chosen again" in reconsider(record)[0] and not record.exists()
    choose_parser(candidates, record)
    assert (reconsider(record), read_choice(record)["name"]) == ([], "stanza")


@pytest.mark.parametrize("place", ["Stanza's", "the first release's"])
def test_models_at_hand_need_no_download(hub, stanza_folder, cache, place):
    folder = hub.own if place == "Stanza's" else cache / f"stanza-{digest(STANZA[1])}"
    install(stanza_folder, folder, hub.index)
    assert parse_texts(opened(), [TEXT]) and hub.asked == []


@pytest.mark.parametrize("place", ["own", "cache"])
def test_only_a_damaged_file_is_fetched_and_the_users_folder_is_left(
    hub, stanza_folder, cache, place
):
    folder = hub.own if place == "own" else cache / f"stanza-{VERSION}"
    (tagger := install(stanza_folder, folder, hub.index) / "en/pos/tiny.pt").write_bytes(b"half")
    assert parse_texts(opened(), [TEXT])
    assert hub.asked == [ASKED, INDEX, TAGGER]
    assert (tagger.read_bytes() == b"half") == (place == "own")


def test_a_damaged_copy_of_spacys_model_is_unpacked_again(candidates, cache, tmp_path):
    archive = Path(shutil.make_archive(tmp_path / "model", "zip", tmp_path / "blank"))
    download = {"sha256": sha256(archive.read_bytes()).hexdigest(), "sources": [{"path": archive}]}
    first = open_parser("spacy", settings := {"folder": None, "download": download}, threads=1)
    next(cache.rglob("meta.json")).write_text("{")
    assert open_parser("spacy", settings, threads=1).description == first.description


def test_a_fault_of_the_cache_is_named_and_nothing_stands_in(hub, command, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TREEKERNELS_CACHE", str(tmp_path / "file"))
    with pytest.raises(InputError, match=r"cannot be written.*\$TREEKERNELS_CACHE"):
        command()
    monkeypatch.setenv("TREEKERNELS_CACHE", str(tmp_path / "another"))
    assert command() == "stanza"


@pytest.mark.parametrize(
    ("broken", "cause"),
    [("", "there is no folder"), ("resources.json", "holds no Stanza"), ("en/pos", "be loaded")],
)
def test_nothing_stands_in_for_a_named_folder(hub, candidates, stanza_folder, broken, cause):
    target = install(stanza_folder, hub.own, hub.index) / broken
    shutil.rmtree(target) if target.is_dir() else target.write_text("<html>")
    named = "stanza", {"folder": str(hub.own), "language": "en"}
    with pytest.raises(InputError, match=f"^stanza: .*{cause}"):
        choose_parser([named, candidates[1]], hub.own.with_name("record"))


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
    french = {name: {"gsd": {"md5": "1"}} for name in ("tokenize", "mwt", "depparse", "ner")}
    french |= {"pos": {"gsd": vectors}, "pretrain": {"wiki": {"md5": "2", "alternate_md5": "3"}}}
    default = dict.fromkeys(["tokenize", "mwt", "pos", "depparse", "ner"], "gsd")
    french["packages"] = {"default": default | {"lemma": "identity"}}
    (tmp_path / "resources.json").write_text(json.dumps({"fr": french}))
    assert models_of(tmp_path, "fr").md5s == {
        **{f"{name}/gsd.pt": ["1"] for name in ("tokenize", "mwt", "depparse")},
        **{"pos/gsd.pt": [], "pretrain/wiki.pt": ["2", "3"]},
    }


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
