"""Really interrupting, killing and starving the workflow, in every stage."""

import os
import shutil
import signal
import subprocess
import time
import zipfile
from collections import Counter

import pytest
from workflows import (
    RULES,
    SHORT,
    assert_same_results,
    copy_of,
    errors,
    finish,
    finished_jobs,
    rules_run,
    snakemake,
    start,
    striking,
    wait_for,
    with_sample,
)

from treekernels import WordSpace
from treekernels.pipeline.runs import RUNS
from treekernels.utils.files import sha256, write_json

UNUSED = {
    *("fetch_input", "import_space", "sample_corpus", "learn_matrices", "store_matrices"),
    *("fetch_encoder", "encode_shard", "merge_encodings", "tune_kernel"),
    *("trace_curve", "collect_curves", "compute_matrix", "list_fragments"),
}
USED = [rule for rule in RULES if rule not in UNUSED]
HEAVY = [
    *("read_corpus", "count_shard", "build_space", "parse_dataset", "compute_shard"),
    *("merge_shards", "train_model", "write_report"),
]
SIGNALS = ["Ctrl-C", "kill all", "kill Snakemake"]


def in_turn(rules, first):
    return {rule: SIGNALS[i % 3] for i, rule in enumerate(rules, first)}


def first_and_exhaustive(values):
    return [values[0], *(pytest.param(v, marks=pytest.mark.exhaustive) for v in values[1:])]


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=20m", "tmpfs", folder]
    if os.geteuid() or subprocess.run(command).returncode:
        pytest.skip("mounting a small disk needs root")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def survive(folder, strikes, tmp_path, reference, overrides=SHORT):
    """Run again after each strike. Return the output of the runs that failed."""
    env, failures, done = striking(tmp_path / "strikes", strikes), [], Counter()
    for _ in range(len(strikes) + 1):
        result = snakemake(folder, overrides=overrides, env=env)
        done.update(finished_jobs(result.stdout))
        if result.returncode == 0:
            break
        failures.append(result.stdout)
        (folder / "ballast").unlink(missing_ok=True)
    assert result.returncode == 0, result.stdout
    assert {path.name for path in (tmp_path / "strikes").iterdir()} == {
        f"struck-{rule}" for rule in strikes
    }
    assert len(failures) >= len(strikes) / 2  # two jobs at once may share a failure
    assert set(done.values()) == {1}, "a finished job ran again"
    assert_same_results(folder, reference)
    assert list(folder.glob("re*/**/.partial-*")) == []
    assert "Nothing to be done" in snakemake(folder, overrides=overrides).stdout
    return failures


@pytest.mark.parametrize(
    "strikes",
    first_and_exhaustive([in_turn(HEAVY, 0), *(in_turn(USED, first) for first in range(3))]),
)
def test_signals(strikes, first_run, tmp_path):
    survive(with_sample(tmp_path / "run"), strikes, tmp_path, first_run[0])


def test_a_full_disk(small_disk, first_run, tmp_path):
    folder = copy_of(first_run[0], small_disk)
    for part in ("sample", "stages/grams", "stages/trained"):
        shutil.rmtree(folder / "results" / part)
    [output] = survive(folder, {"compute_shard": "full disk"}, tmp_path, first_run[0])
    assert "No space left on device" in output


@pytest.mark.exhaustive
@pytest.mark.parametrize("how", ["kill all", "full disk"])
def test_a_matrix_in_one_shard(how, small_disk, first_run, tmp_path):
    folder = copy_of(first_run[0], small_disk)
    for part in ("sample", "stages/grams", "stages/trained"):
        shutil.rmtree(folder / "results" / part)
    overrides = SHORT | {"gram": {"shards": 1}}
    survive(folder, {"compute_matrix": how}, tmp_path, first_run[0], overrides)


@pytest.mark.exhaustive
def test_a_full_disk_in_every_stage(small_disk, first_run, tmp_path):
    strikes = dict.fromkeys(USED, "full disk")
    for output in survive(with_sample(small_disk), strikes, tmp_path, first_run[0]):
        assert "No space left on device" in output


@pytest.mark.parametrize("how", first_and_exhaustive(SIGNALS))
def test_a_signal_while_vectors_are_fetched_and_imported(how, cache, tmp_path):
    folder = with_sample(tmp_path / "run")
    with zipfile.ZipFile(folder / "vectors.zip", "w") as archive:
        archive.writestr("glove.txt", "man 1 0\nwoman 0 1\n")
    source = {"sha256": sha256(folder / "vectors.zip"), "sources": [{"path": "vectors.zip"}]}
    overrides = {
        "inputs": {"own": source | {"unpack": "all"}},
        "space": {"vectors": "own://glove.txt"},
    }
    env = striking(tmp_path / "strikes", {"fetch_input": how, "import_space": how})
    runs = [
        snakemake(folder, "--until", "import_space", overrides=overrides, env=env) for _ in "123"
    ]
    assert [rules_run(run.stdout) for run in runs] == [{}, {"fetch_input": 1}, {"import_space": 1}]
    [space] = folder.glob("results/stages/vectors/*")
    assert WordSpace.load(space) == WordSpace(["man", "woman"], [[1, 0], [0, 1]])


def test_a_run_on_another_machine_counts_as_alive_until_its_pulse_stops(tmp_path):
    folder, target = with_sample(tmp_path), ("--until", "read_dataset")
    write_json(other := folder / RUNS / "elsewhere-1.json", {"pid": 1, "host": "elsewhere"})
    second = start(folder, *target)
    while second.poll() is None:
        other.touch()
        time.sleep(0.1)
    assert "(process 1 on elsewhere)" in errors(finish(second))[0]
    os.utime(other, (0, 0))
    assert rules_run(snakemake(folder, *target).stdout) == {"read_dataset": 2}
    assert list(other.parent.iterdir()) == []


def test_a_live_run_keeps_its_lock_and_its_finished_shards_count(first_run, tmp_path):
    folder, overrides = copy_of(first_run[0], tmp_path / "run"), {"space": {"window": 2}}
    env = striking(tmp_path / "strikes", {"merge_counts": "hang"})
    alive = start(folder, overrides=overrides, env=env)
    try:
        wait_for(tmp_path / "strikes/struck-merge_counts", alive)
        [message] = errors(snakemake(folder, overrides=overrides))
        assert f"another run is at work in this folder (process {alive.pid} on" in message
        assert errors(snakemake(folder, "--delete-all-output", overrides=overrides)) == [message]
        assert (folder / "results/sample/tables.txt").exists()
        assert snakemake(folder, "--dry-run", overrides=overrides).returncode == 0
        assert alive.poll() is None
        assert list(folder.glob("results/stages/counts/.partial-*/new/header.json"))
    finally:
        os.killpg(alive.pid, signal.SIGKILL)
    assert rules_run(finish(alive).stdout) == {"count_shard": 2}
    result = snakemake(folder, "--until", "merge_counts", overrides=overrides)
    assert rules_run(result.stdout) == {"merge_counts": 1}
