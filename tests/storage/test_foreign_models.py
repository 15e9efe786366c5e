"""A stranger's model reaches nothing outside itself, and each refusal's advice works."""

import json
import os
import re
import shlex
import shutil
from hashlib import sha256
from importlib import import_module

import huggingface_hub.constants as hub
import pytest
from click.testing import CliRunner
from forged_models import KEPT, TREES, forge, forging
from safetensors.numpy import load_file, save_file
from samples import FOLDER, LABELS, NEW_TEXTS, TEXTS
from transformers.utils.hub import hf_api
from workflows import ROOT

from treekernels import (
    PTK,
    InputError,
    Parser,
    TextClassifier,
    cli,
    load_model,
    set_offline,
)
from treekernels.encoders import encoder, onnx_bert
from treekernels.encoders.transformer import Transformer
from treekernels.models.config import default_config, model_config
from treekernels.pipeline.plan import results_name
from treekernels.utils.environment import is_offline

NAME, NEW = "someone/tiny", FOLDER / "questions_test.label"
ENCODERS, PARSERS = ("encoder", "sentence encoder"), ("parser",)


@pytest.fixture(autouse=True)
def surroundings(tmp_path, server, monkeypatch):
    """An empty cache of encoders, and the test's own server as the hub."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("builtins.input", lambda *_: pytest.fail("it asked"))
    monkeypatch.setenv("TREEKERNELS_OFFLINE", "0")
    monkeypatch.setenv("DISABLE_SAFETENSORS_CONVERSION", "1")
    monkeypatch.setattr(hub, "HF_HUB_CACHE", str(tmp_path / "hub"))
    for client in (hf_api(), import_module("huggingface_hub.hf_api").api):
        monkeypatch.setattr(client, "endpoint", server.url)
    monkeypatch.setattr(hub, "ENDPOINT", server.url)
    template = hub.HUGGINGFACE_CO_URL_TEMPLATE
    monkeypatch.setattr(
        hub, "HUGGINGFACE_CO_URL_TEMPLATE", server.url + template[template.index("/{") :]
    )
    forget_encoders()
    yield
    forget_encoders()


def forget_encoders():
    encoder._transformers.clear()
    encoder._cache.clear()
    onnx_bert.pinned_folder.cache_clear()


@pytest.fixture
def model(tiny_encoder, tmp_path):
    """Trained with an encoder's folder."""
    config = {"encoder": {"model": str(tiny_encoder)}}
    fitted = TextClassifier("words_top", config=config).fit(TEXTS, LABELS)
    fitted.save(tmp_path / "model")
    forget_encoders()
    return tmp_path / "model"


def run(*arguments, status=0):
    result = CliRunner().invoke(cli.main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def advice(message):
    """The options that an error says to add."""
    return shlex.split(re.search(r" add (--.*?) \(", message)[1])


def publish(server, folder, name=NAME, commit="c" * 40):
    for file in folder.iterdir():
        content = file.read_bytes()
        headers = {"X-Repo-Commit": commit, "ETag": sha256(content).hexdigest()}
        for revision in ("main", commit):
            server.pages[f"/{name}/resolve/{revision}/{file.name}"] = 200, headers, content
    about = json.dumps({"id": name, "sha": commit}).encode()
    server.pages |= {f"/api/models/{name}{end}": about for end in ("", "/revision/main")}


def test_an_encoders_folder_needs_the_option(model, tiny_encoder):
    message = run("predict", model, NEW, status=1)
    assert advice(message) == ["--encoder-folder", str(tiny_encoder)]
    assert f"encoder_folder='{tiny_encoder}'" in message and NEW.name not in message
    assert run("predict", model, NEW, *advice(message)).count("\n") == len(NEW_TEXTS) + 1


@pytest.mark.parametrize("name", ["inside", NAME, "./inside", "~/inside", onnx_bert.ENGLISH])
def test_a_stored_name_is_never_a_folder(model, tiny_encoder, name, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copytree(tiny_encoder, os.path.expanduser(name))  # noqa: PTH111
    set_offline()
    with pytest.raises(InputError, match="only you can allow|is not on this machine"):
        load_model(forge(model, *ENCODERS, model=name)).predict(NEW_TEXTS)
    with pytest.raises(InputError):
        load_model(model, allow_download=True).predict(NEW_TEXTS)


def test_an_unpinned_encoder_is_downloaded_only_if_allowed(model, tiny_encoder, server):
    expected = run("predict", model, NEW, "--encoder-folder", tiny_encoder)
    publish(server, tiny_encoder)
    message = run("predict", forge(model, *ENCODERS, model=NAME), NEW, status=1)
    assert NAME in message and advice(message) == ["--allow-download"]
    message = run("predict", model, NEW, "--allow-download", "--offline", status=1)
    assert message.startswith(f"Error: the encoder {NAME} is not on this machine")
    assert not server.asked and not is_offline()
    assert run("predict", model, NEW, "--allow-download") == expected
    forget_encoders()
    server.asked.clear()
    assert run("predict", model, NEW) == expected and not server.asked


def test_a_model_keeps_to_its_revision_when_the_hubs_moves(tiny_encoder, tmp_path, server):
    first, second = (shutil.copytree(tiny_encoder, tmp_path / name) for name in "ab")
    (first / "sentence_bert_config.json").write_text('{"max_seq_length": 12}')
    weights = load_file(file := second / "model.safetensors")
    save_file({name: array * 1.2 for name, array in weights.items()}, file)
    publish(server, first)
    model = TextClassifier("words_top", config={"encoder": {"model": NAME}})
    model.fit(TEXTS, LABELS).save("model")
    assert model._model.parts[0].kernel.space.window == 12
    expected = run("predict", "model", NEW)

    publish(server, second, commit="d" * 40)
    forget_encoders()
    assert model.fit(TEXTS, LABELS)._model.parts[0].kernel.space._revision == "d" * 40
    forget_encoders()
    assert run("predict", "model", NEW) == expected

    shutil.rmtree(next((tmp_path / "hub").glob(f"*/snapshots/{'c' * 40}")))
    forget_encoders()
    assert f"(revision {'c' * 40})" in run("predict", "model", NEW, status=1)
    assert run("predict", "model", NEW, "--allow-download") == expected


@pytest.fixture
def marker(tmp_path):
    yield (path := tmp_path / "it ran")
    assert not path.exists()


def test_an_encoders_own_code_is_not_run(tiny_encoder, tmp_path, marker):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    (folder / "own.py").write_text(f"open({str(marker)!r}, 'w')")
    config = json.loads((folder / "config.json").read_text())
    config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.A", "AutoModel": "own.B"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="code of its own, which is never run"):
        Transformer(folder)


def test_an_encoders_config_chooses_no_attention_code(tiny_encoder, tmp_path, server):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"attn_implementation": NAME}))
    assert Transformer(folder).dim == 16 and not server.asked


def test_pickled_weights_run_nothing(tiny_encoder, tmp_path, marker):
    import torch

    class Marking:
        def __reduce__(self):
            return open, (str(marker), "w")

    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    (folder / "model.safetensors").unlink()
    torch.save({"weight": Marking()}, folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="cannot be loaded"):
        Transformer(folder)


def test_a_parsers_folder_needs_the_option(small_parser, tmp_path):
    (folder := tmp_path / "my parser").symlink_to(small_parser.folder)
    TextClassifier(PTK(), parser=Parser(folder=folder)).fit(TEXTS, LABELS).save("model")
    message = run("explain", "model", NEW_TEXTS[0], status=1)
    assert advice(message) == ["--parser-folder", str(folder)]
    assert run("explain", "model", NEW_TEXTS[0], *advice(message)).startswith("HUM against")


@pytest.mark.parametrize("version", [1, 2, "current"])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"folder": "pytest"}, "add --parser-folder pytest"),
        ({"folder": "model"}, "add --parser-folder model"),
        ({"folder": "{}/spacy-0/../../mine"}, "add --parser-folder"),
        ({"folder": "{}/input-0"}, "add --parser-folder"),
        ({"language": "../en"}, "no language's code"),
    ],
)
def test_what_a_model_may_not_say_of_its_parser(cache, tmp_path, version, options, cause):
    if version == "current":
        load_model(KEPT / "2/texts").save(folder := tmp_path / "model")
    else:
        folder = shutil.copytree(KEPT / f"{version}/texts", tmp_path / "model")
    forge(folder, *PARSERS, **{key: value.format(cache) for key, value in options.items()})
    with pytest.raises(InputError, match=f"model: .*{cause}"):
        load_model(folder)


def test_a_parser_that_is_not_needed_is_forgotten(tmp_path):
    TextClassifier("tfidf", parser=Parser(folder=tmp_path)).fit(TEXTS, LABELS).save("model")
    assert load_model("model").parser.folder is None


@pytest.mark.parametrize("file", ["header.json", "weights.npy"])
def test_a_link_leads_nowhere_else(tmp_path, file):
    folder = shutil.copytree(KEPT / "2/texts", tmp_path / "model")
    (folder / file).unlink()
    (folder / file).symlink_to(KEPT / "2/texts" / file)
    with pytest.raises(InputError, match="is a link that leads out"):
        load_model(folder)
    (tmp_path / "link").symlink_to(shutil.copytree(folder, tmp_path / "copy"))
    assert len(load_model("link").predict(TREES)) == len(TREES)


def test_a_pipe_is_not_waited_for(tmp_path):
    folder = shutil.copytree(KEPT / "2/texts", tmp_path / "model")
    (folder / "weights.npy").unlink()
    os.mkfifo(folder / "weights.npy")
    with pytest.raises(InputError, match="no plain file"):
        load_model(folder)


def test_an_arrays_name_is_no_path(tmp_path):
    with forging(folder := shutil.copytree(KEPT / "2/texts", tmp_path / "model")) as (header, _):
        header["arrays"].append(str(KEPT / "1/texts/weights"))
    with pytest.raises(InputError, match="is no array's name"):
        load_model(folder)


@pytest.fixture
def released(tmp_path):
    """The results of an earlier release's run, whose models are bare weights."""
    return shutil.copytree(ROOT / "tests/released/run", tmp_path / "run") / "results"


@pytest.mark.parametrize("stored", ["{}/data.json", "results/../../data.json", None])
def test_bare_weights_read_only_their_runs_results(released, tmp_path, stored):
    with forging(folder := released / "kept/questions/models/ptk_grct") as (header, _):
        dataset = released.parent / header["info"]["dataset"]
        dataset.rename(tmp_path / "data.json")
        if stored:
            header["info"]["dataset"] = stored.format(tmp_path)
        else:
            dataset.symlink_to(tmp_path / "data.json")
    with pytest.raises(InputError, match="only among its run's results|is a link"):
        load_model(folder)


def test_bare_weights_need_the_options_too(released, small_parser, tiny_encoder):
    shutil.copytree(tiny_encoder, released.parent / "encoder")
    (released.parent / "parser").symlink_to(small_parser.folder)
    record = json.loads((file := released / "kept/provenance.json").read_text())
    record["config"]["spacy"]["folder"] = "parser"
    file.write_text(json.dumps(record))
    with open("pairs.csv", "w") as rows:  # noqa: PTH123
        rows.write("text_a,text_b\na man runs,a dog runs\n")
    command = ["predict", released / "kept/captions/models/blend", "pairs.csv"]
    for kind in ("parser", "encoder"):
        command += advice(run(*command, status=1))
        assert command[-2:] == [f"--{kind}-folder", str(released.parent / kind)]
    assert "predicted" in run(*command)


def test_every_command_takes_offline():
    for command in cli.main.commands.values():
        assert any("--offline" in parameter.opts for parameter in command.params)


@pytest.mark.parametrize("how", ["option", "config"])
def test_training_offline_says_what_is_missing(server, tmp_path, how):
    (tmp_path / "config.yaml").write_text("offline: true")
    options = ["--offline"] if how == "option" else ["--configfile", "config.yaml"]
    message = run("train", NEW, "--out", "model", "--model", "auto", *options, status=1)
    assert message.startswith(f"Error: the encoder {onnx_bert.ENGLISH} is not on this machine")
    assert not server.asked and not is_offline()


def test_offline_changes_no_results_name():
    default = default_config()
    assert results_name(default | {"offline": True}, default, []) is None
    assert model_config({"offline": "true"}) and is_offline()


@pytest.mark.parametrize("name", [onnx_bert.ENGLISH, NAME])
def test_a_fault_of_the_hub_or_its_cache_is_named(server, tiny_encoder, tmp_path, name):
    command = "gram", NEW, "--kernel", "sptk_tokens", "--encoder", name, "--out", "gram.npy"
    message = run(*command, status=1)
    assert "could not be fetched from the Hugging Face hub" in message and server.asked
    assert NEW.name not in message
    publish(server, tiny_encoder)
    for file in onnx_bert.FILES:
        address = f"/{name}/resolve/{onnx_bert.PINNED[onnx_bert.ENGLISH][0]}/{file}"
        server.pages[address] = server.pages[f"/{NAME}/resolve/main/{file}"]
    shutil.rmtree(tmp_path / "hub", ignore_errors=True)
    (tmp_path / "hub").touch()
    assert "hub cannot be written (it is a file)" in run(*command, status=1)
