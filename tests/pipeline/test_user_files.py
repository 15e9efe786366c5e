"""How a plan finds the user's files, and tells when they have changed."""

import os
import shutil
from pathlib import Path

import pytest
from plans import changed, corpus_files, of_kind, planned, sparse_file

from treekernels import InputError
from treekernels.pipeline import stages, user_files


def test_folders_links_and_patterns():
    def found(reference):
        return corpus_files(planned(changed("corpus.files", [reference])))

    for size, file in enumerate(("d/0.gz", "d/a/b/1.gz", "elsewhere/2"), 1):
        sparse_file(file, size)
    assert found("d/**/*.gz") == ["./d/0.gz", "./d/a/b/1.gz"]
    Path("d/link").symlink_to("../elsewhere")
    assert found("d") == ["./d/0.gz", "./d/a/b/1.gz", "./d/link/2"]
    Path("d/broken").symlink_to("absent")
    with pytest.raises(InputError, match="there is no file d/broken"):
        found("d")


def test_a_parsers_folder_counts_by_its_content():
    def parses(size):
        sparse_file("model/parser/weights", size)
        return of_kind(planned(changed("spacy.folder", "model")), stages.Parses).keys()

    assert parses(1).isdisjoint(parses(2))


def test_a_file_counts_by_its_content():
    def key(file, text):
        Path(file).write_text(text)
        return planned(changed("corpus.files", [file])).corpus

    assert key("a", "one") == key("b", "one") != key("a", "two")


def test_a_files_key_does_not_depend_on_the_runs_before():
    """Another machine, or a run that has lost `.snakemake`, must find the same stages."""

    def key(file):
        Path(file).write_text("one")
        return planned(changed("corpus.files", [file])).corpus

    after_another = [key("a"), key("b")][1]
    shutil.rmtree(".snakemake")
    assert key("b") == after_another


def test_an_edit_is_seen_on_a_file_system_without_links(monkeypatch):
    def refuse(*_):
        raise OSError

    def key(text):
        Path("corpus").write_text(text)
        return planned(changed("corpus.files", ["corpus"])).corpus

    monkeypatch.setattr(Path, "symlink_to", refuse)
    assert key("one") != key("two")


def test_a_checksum_is_taken_again_only_after_a_change(monkeypatch):
    def plan():
        (made := planned(changed("corpus.files", ["corpus"]))).checksums.save()
        return made

    read = []
    monkeypatch.setattr(user_files, "sha256", lambda path: read.append(path) or str(len(read)))
    monkeypatch.setattr(user_files, "_SETTLED_SECONDS", -1)
    Path("corpus").write_text("one")
    assert plan() == plan()
    assert len(read) == 1
    os.utime("corpus", (0, 0))
    plan()
    assert len(read) == 2
