"""One run at a time in a folder, and clearing up after one that was killed.

Snakemake's own lock is a file that outlives `kill -9`, and says nothing of its owner. This one is
held by the operating system for just as long as the process lives, so nothing is ever unlocked.
"""

import atexit
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread

import psutil

from treekernels.errors import InputError
from treekernels.files import PARTIAL
from treekernels.pipeline.checksums import STATE

SLURM_PREFIX = "treekernels_"  # the profile's slurm-jobname-prefix
_SNAKEMAKE = "TREEKERNELS_SNAKEMAKE_PID"


def take_over() -> None:
    """Lock the folder. Whatever is then still going on in it is left from a dead run."""
    from filelock import FileLock, Timeout

    STATE.mkdir(parents=True, exist_ok=True)
    lock, owner = FileLock(STATE / "lock", thread_local=False), STATE / "owner"
    try:
        lock.acquire(blocking=False)
    except Timeout:
        who = f" ({owner.read_text()})" if owner.exists() else ""
        raise InputError(f"another run is at work in this folder{who}; wait for it") from None
    atexit.register(lock.release)
    _cancel_slurm_jobs()
    for folder in ("resources", "results"):
        for partial in list(Path(folder).rglob(f"{PARTIAL}*")):
            shutil.rmtree(partial, ignore_errors=True)
    owner.write_text(f"process {os.getpid()} on {socket.gethostname()}")


def _cancel_slurm_jobs() -> None:
    if not (Path(".snakemake/slurm_logs").exists() and shutil.which("squeue")):
        return
    if jobs := _slurm_jobs():
        print(f"Cancelling the SLURM jobs of a dead run: {' '.join(jobs)}", file=sys.stderr)
        subprocess.run(["scancel", *jobs], check=False)
    for _ in range(300):
        if not (jobs and (jobs := _slurm_jobs())):
            return
        time.sleep(1)
    raise InputError(f"the SLURM jobs {' '.join(jobs)} of a dead run do not end; see squeue")


def _slurm_jobs() -> list[str]:
    """This user's unfinished jobs that this workflow submitted from this folder."""
    command = ["squeue", "--me", "--noheader", "--format=%i\t%j\t%Z"]
    lines = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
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
