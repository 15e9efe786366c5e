"""A command imports nothing heavy that it does not use."""

import subprocess
import sys

from workflows import ROOT

import treekernels
from treekernels.cli import main

QUESTIONS = ROOT / "tests/sample/questions_train.label"
FOR_TRAINING = {"sklearn", "pandas", "matplotlib", "snakemake", "jsonschema", "onnx", "pooch"}
FOR_OTHER_MODELS = {"torch", "transformers", "stanza", "spacy"}


def imported(code, *arguments):
    """The packages that a new process has at its end."""
    listing = "print('\\n', *(name.partition('.')[0] for name in sys.modules))"
    command = [sys.executable, "-c", f"import sys\n{code}\n{listing}", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return set(result.stdout.splitlines()[-1].split())


def by_command(*arguments):
    return imported("from treekernels.cli import main; main(standalone_mode=False)", *arguments)


def test_the_help_needs_only_small_packages():
    more = by_command("--help") - imported("import click") - sys.stdlib_module_names
    assert more <= {"treekernels", "lazy_loader", "platformdirs"}


def test_the_help_lists_every_command():
    modules = (ROOT / "src/treekernels/cli").glob("[!_]*.py")
    assert {*main.commands} == {m.stem for m in modules if "@click.command" in m.read_text()}
    assert all(command.name == name for name, command in main.commands.items())


def test_every_public_name_is_found():
    assert all(getattr(treekernels, name).__name__ == name for name in treekernels.__all__)


def test_what_jobs_import_is_light():
    modules = "storage.models", "models.fitting", "models.inputs", "parsing.parsers", "utils.text"
    found = imported("\n".join(f"import treekernels.{name}" for name in modules))
    assert not found & {*FOR_TRAINING, *FOR_OTHER_MODELS, "numba", "scipy", "onnxruntime", "tqdm"}


def test_the_default_model_predicts_with_the_encoder_alone(tmp_path, cache):
    (config := tmp_path / "config.yaml").write_text("auto: {candidates: {trees: 0}}")
    by_command("train", QUESTIONS, "--configfile", config, "--out", tmp_path / "model")
    (new := tmp_path / "new.txt").write_text("Who mended the old bridge?")
    found = by_command("predict", tmp_path / "model", new)
    assert "onnxruntime" in found
    assert not found & {*FOR_TRAINING, *FOR_OTHER_MODELS, "requests", "httpx", "httpx2"}


def test_a_command_parses_with_spacy_alone(small_parser):
    found = by_command("trees", QUESTIONS, "--parser-folder", small_parser.folder)
    unused = {*FOR_TRAINING, *FOR_OTHER_MODELS, "numba", "onnxruntime"}
    assert found & unused <= {"spacy", "torch"}  # spaCy imports PyTorch where it is installed
