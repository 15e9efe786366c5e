import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from workflows import ROOT

from treekernels import WordSpace, cli
from treekernels.cli.space import space as command
from treekernels.models.config import corpus_language, default_config
from treekernels.space import build, chunks

CORPUS = ROOT / "tests/sample/corpus.txt"
SMALL = "--min-count", "2", "--dim", "12"


@pytest.fixture
def treekernels(monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    return lambda *given: CliRunner().invoke(
        cli.main, list(map(str, given)), catch_exceptions=False
    )


def test_the_space_is_the_workflows(first_run, tmp_path):
    program = Path(sys.executable).with_name("treekernels")
    printed = subprocess.check_output(
        [program, "space", CORPUS, "--out", tmp_path / "space", *SMALL]
    )
    space = WordSpace.load(tmp_path / "space")
    assert printed.decode() == f"{tmp_path / 'space'}: {len(space)} words in 12 dimensions\n"
    assert space == WordSpace.load(next(first_run[0].glob("results/stages/spaces/*")))
    assert [path.name for path in tmp_path.iterdir()] == ["space"]


def test_the_defaults_are_the_workflows():
    config = default_config()
    expected = config | config["space"] | {"language": corpus_language(config)}
    for option in command.params:
        if option.name not in ("files", "out", "jobs", "offline"):
            assert option.default == expected[option.name]


def test_shards_in_several_processes(tmp_path, monkeypatch):
    options = {p.name: p.default for p in command.params[2:] if p.expose_value} | {"dim": 5}
    whole = build.build_space([CORPUS] * 2, tmp_path / "space", **options)
    monkeypatch.setattr(chunks, "SHARD_BYTES", 1000)
    assert chunks.reading_shards([CORPUS] * 2) > 2
    assert build.build_space([CORPUS] * 2, tmp_path / "space", **options) == whole


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"a few words", (), "no word of the corpus occurs 5 times"),
        (CORPUS.read_bytes(), (), "too few for 250 dimensions"),
        (gzip.compress(CORPUS.read_bytes())[:-20], SMALL, "corpus: Compressed file ended"),
    ],
    ids=["rare words", "few words", "cut off"],
)
def test_a_fault_leaves_the_old_space(treekernels, tmp_path, caplog, content, options, message):
    (old := WordSpace(["old"], [[1]])).save(tmp_path / "space")
    (tmp_path / "corpus").write_bytes(content)
    result = treekernels("space", tmp_path / "corpus", "--out", tmp_path / "space", *options)
    [line] = result.stderr.splitlines() + caplog.messages  # pytest takes the log's lines
    assert (result.exit_code, line[:7]) == (1, "Error: ")
    assert message in line
    assert WordSpace.load(tmp_path / "space") == old
    assert len(list(tmp_path.iterdir())) == 2


def test_a_pipe_is_refused(treekernels, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert (
        "not a regular file"
        in treekernels("space", tmp_path / "pipe", "--out", tmp_path / "a").stderr
    )


def test_a_link_leads_to_the_folder(treekernels, tmp_path):
    (tmp_path / "link").symlink_to("scratch")
    treekernels("space", CORPUS, "--out", tmp_path / "link", *SMALL)
    assert WordSpace.load(tmp_path / "scratch").dim == 12


def test_another_folder_is_not_replaced(treekernels, tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert "is not a stored word space" in treekernels("space", CORPUS, "--out", tmp_path).stderr
    assert (tmp_path / "notes").read_text() == "mine"
