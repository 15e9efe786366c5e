"""Clearing up after a run that was killed, and keeping its jobs from outliving it."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from threading import Thread

import psutil

from treekernels.utils.errors import InputError
from treekernels.utils.files import PARTIAL

SLURM_PREFIX = "treekernels_"  # the profile's slurm-jobname-prefix
_SNAKEMAKE = "TREEKERNELS_SNAKEMAKE_PID"


def take_over(outputs: Iterable[str], cluster: bool) -> None:
    """Lock the folder. Whatever is then still going on in it is left from a dead run."""
    from treekernels.pipeline import lock

    if lock.acquire().get("cluster") and shutil.which("squeue"):
        _cancel_slurm_jobs()
    for folder in {Path(output).parent for output in outputs}:
        for partial in list(folder.glob(f"{PARTIAL}*")):
            shutil.rmtree(partial, ignore_errors=True)
    lock.sign(cluster)


def _cancel_slurm_jobs() -> None:
    jobs = _slurm_jobs()
    if not jobs:
        return
    print(f"Cancelling the SLURM jobs of a dead run: {' '.join(jobs)}", file=sys.stderr)
    subprocess.run(["scancel", *jobs], check=False)
    for _ in range(300):
        if not (jobs := _slurm_jobs()):
            return
        time.sleep(1)
    raise InputError(f"the SLURM jobs {' '.join(jobs)} of a dead run do not end; see squeue")


def _slurm_jobs() -> list[str]:
    """This user's unfinished jobs that this workflow submitted from this folder."""
    command = ["squeue", "--me", "--noheader", "--format=%i\t%j\t%Z"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise InputError(f"a dead run may have jobs left, but {' '.join(result.stderr.split())}")
    lines = result.stdout.splitlines()
    return [
        job
        for job, name, folder in (line.split("\t", 2) for line in lines if line.count("\t") > 1)
        if name.startswith(SLURM_PREFIX) and Path(folder).resolve() == Path.cwd()
    ]


def lead_jobs() -> None:
    """Tell the jobs that this process starts whom they must not outlive."""
    os.environ[_SNAKEMAKE] = str(os.getpid())


def end_with_snakemake() -> None:
    """An orphan would go on computing, and then write over the next run's files."""

    def watch(pid: int) -> None:
        with suppress(psutil.NoSuchProcess):
            leader = psutil.Process(pid)
            while leader.is_running() and leader.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    if _SNAKEMAKE in os.environ:  # a container may hide it
        Thread(target=watch, args=[int(os.environ[_SNAKEMAKE])], daemon=True).start()
