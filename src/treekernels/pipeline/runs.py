"""Starting a run, one at a time in a folder; what it hands to its jobs; recovery after a kill.

Snakemake's lock outlives `kill -9`, and says nothing of its owner. So each run keeps a file that
names its process. That tells a live run from a dead one, and needs no lock of the file system.
"""

import atexit
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import psutil

from treekernels.pipeline.user_files import STATE
from treekernels.utils.errors import InputError
from treekernels.utils.files import PARTIAL, read_json, write_json

# A wheel holds a copy of the workflow. An editable install lies in its checkout.
_PACKAGE = Path(__file__).parents[1]
PROJECT = _PACKAGE / "project" if (_PACKAGE / "project").is_dir() else _PACKAGE.parents[1]

RUNS = STATE / "runs"
PULSE_SECONDS, SILENCE_SECONDS = 10, 120
# The profile's slurm-jobname-prefix and the executor's UUID, which a user's own batch job lacks.
SLURM_JOB_NAME = re.compile(r"treekernels_[0-9a-f-]{36}")

_RUN, _SNAKEMAKE = "TREEKERNELS_RUN", "TREEKERNELS_SNAKEMAKE_PID"
_LISTS = "--configfile --configfiles", "--config -C", "--set-threads", "--set-resources"
_QUERIES = (
    *("--dag", "--rulegraph", "--filegraph", "--d3dag", "--lint", "--report"),
    *("--list", "-l", "--summary", "-S", "--detailed-summary", "-D"),
)


def run_workflow(arguments: Sequence[str]) -> NoReturn:
    """Become Snakemake. A ready-made config or profile that is not here is the packaged one."""

    def found(argument: str) -> str:
        ready_made = argument.startswith(("config/", "workflow/profiles/"))
        packaged = ready_made and not Path(argument).exists() and (PROJECT / argument).exists()
        return str(PROJECT / argument) if packaged else argument

    # -P, since a folder of the user's may be called like a package.
    snakemake = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(PROJECT / "Snakefile")]
    os.execv(sys.executable, [*snakemake, "--cores", "all", *map(found, arguments)])


def only_reads(arguments: Sequence[str]) -> bool:
    """Whether these arguments of Snakemake only ask about the workflow."""
    return any(a in _QUERIES or a.startswith(("--list-", "--report=")) for a in arguments)


def refuse_repeats(arguments: Sequence[str]) -> None:
    """Refuse a repeated option that takes a list, of which Snakemake would keep only the last."""
    given = [argument.partition("=")[0] for argument in arguments]
    for spellings in map(str.split, _LISTS):
        if sum(map(given.count, spellings)) > 1:
            raise InputError(f"{spellings[0]} is given twice; give it once, with all its values")


def take_over(facts: dict[str, Any]) -> None:
    """Become the folder's run, clear up after a dead one, and leave `facts` for the jobs."""
    own = RUNS.absolute() / f"{socket.gethostname()}-{os.getpid()}.json"
    process = {"host": socket.gethostname(), "pid": os.getpid(), "born": _birth(os.getpid())}
    killed = own.exists() and read_json(own)["born"] != process["born"]  # under the same pid
    # Announce first and look then, so that of two runs at least one sees the other.
    write_json(own, process | {"started": time.time(), "facts": facts})
    atexit.register(own.unlink, missing_ok=True)
    threading.Thread(target=_pulse, args=[own], daemon=True).start()
    others = [file for file in own.parent.glob("*.json") if file != own]
    for file in others:
        with suppress(FileNotFoundError):
            _require_dead(file)
    if others or killed:
        if Path(".snakemake/slurm_logs").exists() and shutil.which("squeue"):
            _cancel_slurm_jobs()
        shutil.rmtree(".snakemake/locks", ignore_errors=True)  # as `--unlock` does
    for file in others:
        file.unlink(missing_ok=True)
    for partial in list(_partial_outputs()):
        shutil.rmtree(partial, ignore_errors=True)
    os.environ[_RUN] = str(RUNS / own.name)


def current_run() -> dict[str, Any]:
    """The record that `take_over` wrote for this job's run, or an empty one outside a run."""
    with suppress(KeyError, FileNotFoundError):
        return read_json(os.environ[_RUN])
    return {}


def lead_jobs() -> None:
    """Tell the jobs that this process starts whom they must not outlive."""
    os.environ[_SNAKEMAKE] = str(os.getpid())


def end_with_snakemake() -> None:
    """End this job when its Snakemake dies, or it could write over the next run's files."""

    def watch(pid: int) -> None:
        with suppress(psutil.NoSuchProcess):
            leader = psutil.Process(pid)
            while leader.is_running() and leader.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    if _SNAKEMAKE in os.environ:  # a container may hide it
        threading.Thread(target=watch, args=[int(os.environ[_SNAKEMAKE])], daemon=True).start()


def end_without_timers() -> None:
    """At exit, cancel the timers of Snakemake's limit on the rate of jobs, or Python would wait."""

    def cancel() -> None:
        threading.main_thread().join()
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()

    threading.Thread(target=cancel, daemon=True).start()


def _birth(pid: int) -> float | None:
    """Seconds from the machine's start to that of a live process, which tell a reused pid apart."""
    with suppress(psutil.NoSuchProcess):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return round(process.create_time() - psutil.boot_time(), 2)
    return None


def _require_dead(file: Path) -> None:
    run = read_json(file)
    who = f"process {run['pid']} on {run['host']}"
    here = run["host"] == socket.gethostname()
    if _birth(run["pid"]) == run["born"] if here else _has_pulse(file, who):
        raise InputError(f"another run is at work in this folder ({who}); wait for it")


def _has_pulse(file: Path, who: str) -> bool:
    """Wait for a sign of life from another machine's run, since a batch job cannot try later."""
    last = file.stat().st_mtime
    seconds = round(SILENCE_SECONDS - max(time.time() - last, 0))
    if seconds > 0:
        print(f"Waiting up to {seconds} seconds to see if {who} still runs here", file=sys.stderr)
    for _ in range(seconds):
        time.sleep(1)
        if file.stat().st_mtime > last:
            return True
    return False


def _pulse(file: Path) -> None:
    """Show other machines that this run is alive."""
    while True:
        time.sleep(PULSE_SECONDS)
        with suppress(OSError):
            os.utime(file)


def _partial_outputs() -> Iterator[Path]:
    for pattern in ("resources/*/", "results/", "results/*/", "results/*/*/", "results/*/*/*/"):
        yield from Path().glob(f"{pattern}{PARTIAL}*")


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
        if SLURM_JOB_NAME.fullmatch(name) and Path(folder).resolve() == Path.cwd()
    ]
