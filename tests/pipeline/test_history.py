"""What a rerun says of the run before it, starting from results that a release stored."""

import os
import shutil
import time
from pathlib import Path

import pytest
from workflows import ROOT

from treekernels.models.config import merged
from treekernels.pipeline.history import changes_as_text, recording, start_history
from treekernels.utils.errors import InputError
from treekernels.utils.files import read_json

KEPT = Path("results/kept")
SCORES = KEPT / "captions/scores.tsv"


@pytest.fixture
def used(tmp_path, monkeypatch):
    """The provenance of a released run, whose tables are in the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("treekernels.pipeline.history.PROJECT", tmp_path)
    edit_code(monkeypatch, "a digest")
    shutil.copytree(ROOT / "tests/released/run" / KEPT, KEPT)
    for file in KEPT.rglob("*.*"):
        os.utime(file, (1e9, 1e9))
    return read_json(KEPT / "provenance.json")


def edit_code(monkeypatch, digest):
    run = {"facts": {"code": {"treekernels.kernels.ngrams": [digest, []]}}}
    monkeypatch.setattr("treekernels.pipeline.history.current_run", lambda: run)


def move_score(old, new):
    SCORES.write_text(SCORES.read_text().replace(old, new))


def finish(used, folder=KEPT):
    """End a run. Return the changes for its report, and the lines for its terminal."""
    started = time.time()
    with recording(folder, used) as changes:
        pass
    lines = changes_as_text(folder, started).splitlines()
    return changes, [" ".join(line.split()) for line in lines]


def test_a_first_run_has_nothing_to_say(used):
    assert finish(used) == (None, [])


def test_results_of_a_release_are_compared_although_a_run_failed_in_between(used):
    for old, new in ("0.91869472", "0.1"), ("\t0.1\t", "\t0.8\t"):
        start_history(KEPT)
        move_score(old, new)
    title, *lines = finish(merged(used, {"config": {"seed": 77}}))[1]
    assert title.startswith("Changes since the run of 2001-09-0")
    assert lines == [
        f"seed: {used['config']['seed']} -> 77",
        "code: not recorded",
        "",
        "score metric old -> new difference",
        "captions: svr_bow Pearson's r 0.919 -> 0.800 -0.119",
        "Scores that did not move: 5.",
    ]


def test_a_table_that_is_newer_than_its_provenance_is_not_taken_for_that_runs(used):
    move_score("0.91869472", "0.1")
    start_history(KEPT)
    assert "captions: svr_bow Pearson's r new: 0.100 -" in finish(used)[1]


def test_a_repeated_run_keeps_the_reports_comparison(used):
    move_score("0.54889634", "")  # a correlation of constant predictions
    finish(used)
    move_score("0.91869472", "0.8")
    changes = finish(used)[0]
    assert changes.causes == ["none in the settings, the inputs, the packages or the code"]
    again, [line] = finish(used)
    assert again == changes and line.startswith("Nothing has changed since the run of")


def test_a_report_that_fails_is_not_recorded(used):
    finish(used)
    with pytest.raises(OSError), recording(KEPT, merged(used, {"config": {"seed": 77}})):
        raise OSError
    assert finish(used)[0] is None


def test_inputs_packages_code_tasks_and_models(used, monkeypatch):
    used = merged(used, {"config": {"tasks": {"captions": {"models": ["a", "b"]}}}})
    finish(used)
    edit_code(monkeypatch, "another")
    tasks = {"captions": {"models": ["b", "c"]}, "matches": None, "new": {}, "off": None}
    changed = {
        "config": {"tasks": tasks},
        "sha256": {"./corpus.txt": "0", "./more\x1b[2J.txt": "1"},
        "versions": {"numpy": "9"},
        "results": [path for path in used["results"] if "matches" not in path],
    }
    changes, lines = finish(merged(used, changed))
    assert changes.causes == [
        "tasks.captions.models: added 'c'; removed 'a'",
        "tasks.matches: removed",
        "tasks.new: added",
        r"inputs: edited './corpus.txt'; added './more\x1b[2J.txt'",
        'packages.numpy: "2.4.6" -> "9"',
        "code: edited 'kernels.ngrams'",
    ]
    assert lines[-2].startswith("matches: svm_bow") and lines[-2].endswith("-> removed -")


def test_a_config_without_a_name_is_compared_with_its_own_last_run(used):
    def run(folder, seed, name=None):
        config = {"config": {"name": name, "seed": seed}}
        return finish(merged(used, config), Path("results", folder))[0]

    assert run("", 0) is run("a-1111111111", 1) is run("a-b-2222222222", 2) is None
    assert run("a-3333333333", 3).causes == ["seed: 1 -> 3"]
    assert run("a-0000000000", 4).title.endswith(" in results/a-3333333333")
    assert run("custom-5555555555", 5).causes == ["seed: 0 -> 5"]
    assert run("a-named", 6, "a-named") is None


@pytest.mark.parametrize("name", ["history.json", "provenance.json"])
def test_a_damaged_record_is_named(used, name):
    (KEPT / name).write_text("{")
    with pytest.raises(InputError, match=f"kept/{name}: the last run cannot be read .*delete it"):
        start_history(KEPT)
