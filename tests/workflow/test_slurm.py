"""The workflow on a real SLURM: tests/slurm_cluster ./run test tests/workflow/test_slurm.py"""

import os
import shutil
import signal
import subprocess
from collections import Counter

import pytest
from workflows import (
    ROOT,
    SHORT,
    assert_same_results,
    copy_of,
    finish,
    rules_run,
    snakemake,
    start,
    striking,
    wait_for,
    with_sample,
)

pytestmark = pytest.mark.skipif(
    "TREEKERNELS_TEST_SLURM" not in os.environ, reason="needs tests/slurm_cluster"
)
SLURM = (
    *("--profile", ROOT / "workflow/profiles/slurm"),
    *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
)


def submitted(folder):
    """The jobs from that folder, oldest first."""
    fields = {"id": "%i", "state": "%T", "what": "%k", "mem": "%m", "time": "%l", "folder": "%Z"}
    fields["cores"] = "%C"
    command = ["squeue", "--noheader", "--states=all", "--sort=i", "-o", "|".join(fields.values())]
    lines = subprocess.check_output(command, text=True).splitlines()
    jobs = [dict(zip(fields, line.split("|"), strict=True)) for line in lines]
    return [job for job in jobs if job["folder"] == str(folder)]


def on_cluster(folder):
    """How many jobs of each rule or group were submitted."""
    return Counter(job["what"].split("_wildcards")[0][len("rule_") :] for job in submitted(folder))


def test_the_same_scores_although_a_shard_is_cancelled(first_run, tmp_path):
    folder = with_sample(tmp_path / "run")
    env = striking(tmp_path / "strikes", {"compute_shard": "hang"})
    run = start(folder, *SLURM, overrides=SHORT, env=env)
    wait_for(struck := tmp_path / "strikes/struck-compute_shard", run)
    [victim] = (job for job in submitted(folder) if job["id"] == struck.read_text())
    (folder / "overrides.yaml").write_text("svm: {C: [7]}")  # which the run must not heed
    subprocess.run(["scancel", victim["id"]], check=True)
    result = finish(run)
    assert result.returncode == 0, result.stdout
    assert_same_results(folder, first_run[0])

    first, retry = (job for job in submitted(folder) if job["what"] == victim["what"])
    assert (first["state"], retry["state"]) == ("CANCELLED", "COMPLETED")
    assert int(retry["mem"].removesuffix("M")) == 2 * int(first["mem"].removesuffix("M"))
    assert (first["time"], retry["time"]) == ("6:00", "12:00")

    assert on_cluster(folder).keys() == {
        *("read_corpus", "merge_corpus", "count_shard", "merge_counts", "build_space"),
        *("parse_dataset", "compute_shard", "merge_shards", "compare_texts", "small_train_model"),
    }
    assert "Nothing to be done" in snakemake(folder, overrides=SHORT).stdout


def test_small_jobs_share_a_submission_that_is_retried_as_one(first_run, tmp_path):
    folder, overrides = copy_of(first_run[0], tmp_path / "run"), {"gram": {"shards": "auto"}}
    for stage in ("grams", "measures", "trained"):
        shutil.rmtree(folder / "results/stages" / stage)
    env = striking(tmp_path / "strikes", {"train_model": "hang"})
    run = start(folder, *SLURM, "--forcerun", "train_model", overrides=overrides, env=env)
    wait_for(struck := tmp_path / "strikes/struck-train_model", run)
    subprocess.run(["scancel", struck.read_text()], check=True)
    result = finish(run)
    assert result.returncode == 0, result.stdout
    assert_same_results(folder, first_run[0])

    assert on_cluster(folder) == {"small_compare_texts_compute_matrix_train_model": 2}
    first, retry = submitted(folder)
    assert (first["state"], retry["state"]) == ("CANCELLED", "COMPLETED")
    assert first["cores"] == retry["cores"] == "2"
    assert int(retry["mem"].removesuffix("M")) == 2 * int(first["mem"].removesuffix("M"))
    assert not any(folder.glob("results/stages/grams/.partial-*"))
    assert "Nothing to be done" in snakemake(folder, overrides=overrides).stdout


def test_the_jobs_of_a_killed_run_are_cancelled(first_run, tmp_path):
    folder, overrides = copy_of(first_run[0], tmp_path / "run"), {"space": {"dim": 10}}
    bystander = ["sbatch", "--mem=10", "--output=/dev/null", "--wrap=sleep 120"]
    subprocess.run(bystander, cwd=folder, check=True)
    env = striking(tmp_path / "strikes", {"build_space": "hang"})
    run = start(folder, *SLURM, overrides=overrides, env=env)
    wait_for(tmp_path / "strikes/struck-build_space", run)
    os.killpg(run.pid, signal.SIGKILL)
    finish(run)
    assert [job["state"] for job in submitted(folder)] == ["RUNNING", "RUNNING"]

    result = snakemake(folder, "--until", "build_space", overrides=overrides)
    assert rules_run(result.stdout) == {"build_space": 1}, result.stdout
    assert [job["state"] for job in submitted(folder)] == ["RUNNING", "CANCELLED"]
    subprocess.run(["scancel", submitted(folder)[0]["id"]], check=True)
