"""The workflow on a real SLURM of three nodes, which tests/slurm_cluster starts for each test."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest
from workflows import (
    ROOT,
    SHORT,
    assert_same_results,
    copy_of,
    finish,
    snakemake,
    start,
    striking,
    wait_for,
    with_sample,
)

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("slurmdbd", path="/usr/sbin"),
    reason="needs root, and the packages that tests/slurm_cluster names",
)
SLURM = (
    *("--profile", str(ROOT / "workflow/profiles/slurm")),
    *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
)


class Job(NamedTuple):
    id: str
    state: str
    node: str
    cores: str
    memory: str
    time: str
    what: str

    @property
    def mb(self):
        return float(self.memory[:-1]) * {"M": 1, "G": 1024}[self.memory[-1]]


@pytest.fixture
def cluster(request, monkeypatch):
    """The process of a new cluster, whose commands are then on PATH."""
    options = getattr(request, "param", [])
    command = [ROOT / "tests/slurm_cluster", *options, "sh", "-c", 'echo "$PATH"; cat']
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert (path := process.stdout.readline().decode().strip())
        monkeypatch.setenv("PATH", path)
        yield psutil.Process(process.pid)


def slurm(*command, **options):
    return subprocess.check_output(command, text=True, **options).strip()


def accounted(of=""):
    """The jobs in the accounts, oldest first. `of` is a part of a rule's name and wildcards."""
    fields = "--format=JobID,State,NodeList,ReqCPUS,ReqMem,Timelimit,Comment"
    lines = slurm("sacct", "-X", "--noheader", "--parsable2", "--starttime=now-1hour", fields)
    return [job for line in lines.splitlines() if of in (job := Job(*line.split("|"))).what]


def tries(job_id):
    """That job and all others for the same work."""
    [what] = (job.what for job in accounted() if job.id == job_id)
    return [job for job in accounted() if job.what == what]


def hanging(strikes, rule, run):
    """The id of the rule's job that was struck, once it hangs."""
    wait_for(strikes / f"struck-{rule}", run)
    return (strikes / f"struck-{rule}").read_text()


def await_state(job_id, state):
    for _ in range(600):
        if state in slurm("sacct", "-X", "--noheader", "--format=State%30", "--jobs", job_id):
            return
        time.sleep(1)
    raise TimeoutError(accounted())


def crash(cluster, node):
    """Kill a node's slurmd, and with it every process of that node."""
    for process in cluster.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if process.cmdline() == ["slurmd", "-D", "-N", node]:
                process.kill()


class Matrix(NamedTuple):
    """A copy of the local run that lacks one matrix, of two shards, and the path to make again."""

    folder: Path
    target: str
    local: Path

    def start(self, *arguments, env):
        return start(self.folder, self.target, *SLURM, *arguments, env=env)

    def equals_the_local_one(self):
        own, local = (
            {file.name: file.read_bytes() for file in matrix.iterdir()}
            for matrix in (self.folder / self.target, self.local)
        )
        return own == local != {}


@pytest.fixture
def matrix(first_run, tmp_path):
    [local] = first_run[0].glob("results/stages/grams/*-ptk_lct-*")
    folder, target = copy_of(first_run[0], tmp_path / "run"), str(local.relative_to(first_run[0]))
    shutil.rmtree(folder / target)
    return Matrix(folder, target, local)


def succeed(run):
    result = finish(run)
    assert result.returncode == 0, result.stdout


def test_a_cancelled_job_and_one_out_of_memory_are_retried(matrix, cluster, tmp_path):
    folder, strikes = matrix.folder, tmp_path / "strikes"
    env = striking(strikes, {"compute_shard": "hang", "merge_shards": "a GB more"})
    run = matrix.start(env=env)
    victim = hanging(strikes, "compute_shard", run)
    (folder / "tests/sample/config.yaml").write_text(
        "gram: {shards: 3}"
    )  # which the run must not heed
    slurm("scancel", victim)
    succeed(run)
    assert matrix.equals_the_local_one()

    assert len({job.node for job in accounted("compute_shard")[:2]}) == 2
    first, retry = tries(victim)
    assert (first.state, retry.state) == ("CANCELLED by 0", "COMPLETED")
    assert (first.time, retry.time) == ("00:06:00", "00:12:00")
    first, retry = accounted("merge_shards")
    [log] = folder.glob(f".snakemake/slurm_logs/**/{first.id}.log")
    assert "Exceeded job memory limit" in log.read_text()
    assert (retry.state, retry.mb) == ("COMPLETED", 2 * first.mb)


@pytest.mark.exhaustive
def test_the_local_tables_although_a_job_is_preempted_and_a_node_goes_down(
    first_run, cluster, tmp_path
):
    folder, strikes = with_sample(tmp_path / "run"), tmp_path / "strikes"
    env = striking(strikes, {"count_shard": "hang", "compute_shard": "hang"})
    run = start(folder, *SLURM, overrides=SHORT, env=env)

    preempted = hanging(strikes, "count_shard", run)
    node = slurm("squeue", "--noheader", "--format=%N", "--jobs", preempted)
    urgent = "--partition=urgent", "--exclusive", f"--nodelist={node}"
    slurm("sbatch", *urgent, "--output=/dev/null", "--wrap=true")

    lost = hanging(strikes, "compute_shard", run)
    node = slurm("squeue", "--noheader", "--format=%N", "--jobs", lost)
    crash(cluster, node)

    succeed(run)
    assert_same_results(folder, first_run[0])
    assert [job.state for job in tries(preempted)] == ["PREEMPTED", "COMPLETED"]
    assert [job.state for job in tries(lost)] == ["NODE_FAIL", "COMPLETED"]
    assert "FAILED" not in {job.state for job in accounted()}  # so the first requests were enough
    for rule in ("read_corpus", "count_shard", "compute_shard"):
        assert len({job.node for job in accounted(rule)}) > 1, rule
    assert len({job.node for job in accounted("_shard_") if job.state == "COMPLETED"}) > 1
    assert "Nothing to be done" in snakemake(folder, overrides=SHORT).stdout


@pytest.mark.exhaustive
def test_small_jobs_share_a_submission_that_is_retried_as_one(first_run, cluster, tmp_path):
    folder, overrides = copy_of(first_run[0], tmp_path / "run"), {"gram": {"shards": "auto"}}
    for stage in ("grams", "measures", "trained"):
        shutil.rmtree(folder / "results/stages" / stage)
    env = striking(strikes := tmp_path / "strikes", {"train_model": "hang"})
    run = start(folder, *SLURM, "--forcerun", "train_model", overrides=overrides, env=env)
    slurm("scancel", hanging(strikes, "train_model", run))
    succeed(run)
    assert_same_results(folder, first_run[0])

    first, retry = accounted()
    assert retry.what.startswith("rule_small_compare_texts_compute_matrix_train_model")
    assert (first.state, retry.state, retry.mb) == ("CANCELLED by 0", "COMPLETED", 2 * first.mb)
    assert first.cores == retry.cores == "2"
    assert not any(folder.glob("results/stages/grams/.partial-*"))
    assert "Nothing to be done" in snakemake(folder, overrides=overrides).stdout


@pytest.mark.exhaustive
def test_a_run_as_a_batch_job_cancels_only_the_jobs_of_a_killed_one(matrix, cluster, tmp_path):
    folder, strikes = matrix.folder, tmp_path / "strikes"
    command = [str(Path(sys.executable).with_name("treekernels")), "run", matrix.target, *SLURM]
    command += ["--configfile", "tests/sample/config.yaml"]
    env = os.environ | striking(strikes, {"merge_shards": "hang"})

    def submit(script, *options):
        named = "--parsable", "--job-name=treekernels_paper", "--mem=2000"
        return slurm("sbatch", *named, *options, f"--wrap=exec {script}", cwd=folder, env=env)

    killed = submit(shlex.join(command), "--nodelist=node1")
    after = f"--dependency=afterany:{killed}"
    second = submit(shlex.join(command), "--nodelist=node2", after)
    bystander = submit("true", f"--dependency=afterany:{second}")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as alive:
        orphan = hanging(strikes, "merge_shards", alive)
    slurm("scancel", killed)

    await_state(bystander, "COMPLETED")
    states = {job.id: job.state for job in accounted()}
    assert states[second] == "COMPLETED", (folder / f"slurm-{second}.out").read_text()
    assert [job.state for job in tries(orphan)] == ["CANCELLED by 0", "COMPLETED"]
    assert len(accounted("compute_shard")) == 2
    assert matrix.equals_the_local_one()


@pytest.mark.exhaustive
def test_a_sites_memory_per_cpu_follows_the_rule_and_grows(matrix, cluster, tmp_path):
    env = striking(tmp_path / "strikes", {"merge_shards": "a GB more"})
    site = "--default-resources", "mem_mb_per_cpu=50", "slurm_account=root", "slurm_partition=batch"
    threads = "--set-threads", "merge_shards=2"
    succeed(matrix.start(*site, *threads, env=env))
    assert matrix.equals_the_local_one()
    first, retry = accounted("merge_shards")
    assert (first.mb, retry.mb) == pytest.approx((1000, 2000), abs=10)
    assert "--mem-per-cpu" in slurm("sacct", "-X", "-P", "--format=SubmitLine", "--jobs", retry.id)


@pytest.mark.exhaustive
def test_jobs_that_are_cancelled_on_hold_end_the_run(matrix, cluster):
    run = matrix.start("--retries", "0", "--default-resources", "slurm_extra='--hold'", env={})
    while len(held := slurm("squeue", "--noheader", "--format=%i").split()) < 2:
        assert run.poll() is None, run.stdout.read()
        time.sleep(0.5)
    slurm("scancel", *held)
    assert finish(run).returncode == 1


@pytest.mark.exhaustive
@pytest.mark.parametrize("cluster", [["--no-accounting"]], indirect=True)
def test_a_preempted_job_is_retried_without_accounting(matrix, cluster, tmp_path):
    run = matrix.start(env=striking(strikes := tmp_path / "strikes", {"merge_shards": "hang"}))
    victim = hanging(strikes, "merge_shards", run)
    urgent = "--partition=urgent", "--exclusive", "--nodes=3"
    slurm("sbatch", *urgent, "--output=/dev/null", "--wrap=true")
    succeed(run)
    assert matrix.equals_the_local_one()
    assert slurm("squeue", "--noheader", "--states=PREEMPTED", "--format=%i") == victim
